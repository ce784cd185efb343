package lang

import (
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/robfig/cron"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Schedule says when a cluster starts a job or a sequence.
type Schedule struct {
	Cron         Text  `hcl:"cron,required" doc:"The minute, hour, day of the month, month and day of the week, such as \"30 4 * * MON-FRI\"."`
	TimeZone     Text  `hcl:"time_zone" doc:"Such as \"Europe/Berlin\"; \"UTC\" by default."`
	BusinessDate Text  `hcl:"business_date" doc:"The name of a date parameter. It is given the day for which the run was due, in that zone, however late the run starts."`
	DaysBack     Count `hcl:"days_back" doc:"How many days the business date is before that."`
}

// Parsed returns the times that a sound schedule names.
func (s *Schedule) Parsed() cron.Schedule {
	parsed, _ := cron.ParseStandard(s.Cron.Value)
	return parsed
}

func (j *Job) decodeSchedule(m *Module, block *hclsyntax.Block) {
	s, diags := &Schedule{}, &j.Diagnostics
	j.Schedule = s
	m.constantDecoder(diags).Decode(block.Body, block.DefRange(), s)
	switch fields := strings.Fields(s.Cron.Value); {
	case !s.Cron.OK():
	case len(fields) != 5 || s.Parsed() == nil || strings.Contains(s.Cron.Value, "?"):
		diags.Error(diag.InvalidValue, s.Cron.At, "%q is not a cron line", s.Cron.Value).
			WithFix(`Write the minute, hour, day of the month, month and day of the week (0 to 6 from Sunday), as in "30 4 * * MON-FRI".`)
	case fields[2] != "*" && fields[4] != "*":
		diags.Error(diag.InvalidValue, s.Cron.At, "it names days of the month and of the week; cron would run on either, and Temporal only on both").WithFix("Make one of them *.")
	}
	if _, err := time.LoadLocation(s.TimeZone.Value); s.TimeZone.OK() && (err != nil || s.TimeZone.Value == "Local") {
		diags.Error(diag.InvalidValue, s.TimeZone.At, "there is no time zone %q", s.TimeZone.Value).WithFix(`Name one such as "Europe/Berlin".`)
	}
	switch p := findParameter(j.Parameters, s.BusinessDate.Value); {
	case !s.BusinessDate.Set && s.DaysBack.Set:
		diags.Error(diag.MissingAttribute, s.DaysBack.At, "there is no business date to count back").WithFix(`Name its parameter, as in business_date = "day".`)
	case !s.BusinessDate.OK():
	case p == nil:
		diags.Error(diag.UnknownReference, s.BusinessDate.At, "the %s has no parameter %q", j.Kind, s.BusinessDate.Value).WithFix("Declare it.").Suggest(s.BusinessDate.Value, parameterNames(j.Parameters, ""))
	case p.Type.OK() && p.Type.Type.Kind != schema.Date:
		diags.Error(diag.TypeMismatch, s.BusinessDate.At, "%s is %s", p.Name, p.Type.Type).WithFix("Make its type date.")
	}
}
