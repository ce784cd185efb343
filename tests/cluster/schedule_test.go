package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

// The leap day keeps the real clock from starting a run.
const scheduled = `
sequence "nightly" {
  parameter "day" { type = date }
  schedule {
    cron          = "30 4,5,6 29 2 *"
    time_zone     = "Asia/Tokyo"
    business_date = "day"
    days_back     = 1
  }
  step "command" "note" {
    shell = "echo begin $DAY >>days; sleep 0.3; echo end >>days"
    env   = { DAY = param.day }
  }
}
`

func TestAScheduleRunsEachDateInTurn(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 2)
	p := harness.NewProject(t, scheduled+f.Environment(""))
	schedule := func(want string, args ...string) {
		if out := fleet.Start(t, p.Dir, append([]string{"schedule"}, args...)...).Succeeds(t); !strings.Contains(out, want) {
			t.Errorf("it does not say %q:\n%s", want, out)
		}
	}
	// Temporal starts what was due in a past time, under the schedule's own policy.
	catchUp := func(from, to string, runs int) {
		logged := f.Logged()
		f.Temporal("schedule", "backfill", "--schedule-id", "partita/dev/sequence.nightly", "--start-time", from, "--end-time", to, "--overlap-policy", "BufferAll")
		fleet.Eventually(t, "the runs end", func() bool { return f.Count(logged, "msg=ended") == runs })
	}
	schedule("created")
	if described := f.Temporal("schedule", "describe", "--schedule-id", "partita/dev/sequence.nightly"); !strings.Contains(described, "BufferAll") {
		t.Errorf("runs may overlap or be skipped:\n%s", described)
	}
	// 04:30 in Tokyo is 19:30 UTC on the day before.
	catchUp("2020-02-28T21:00:00Z", "2024-02-28T20:00:00Z", 2)
	harness.Equal(t, "begin 2020-02-28\nend\nbegin 2024-02-28\nend\n", p.Read("days"))

	p.Edit("days_back     = 1", "")
	p.Write("days", "")
	schedule("updated", "nightly")
	catchUp("2016-02-28T19:00:00Z", "2016-02-28T20:00:00Z", 1)
	harness.Equal(t, "begin 2016-02-29\nend\n", p.Read("days"))

	fleet.Eventually(t, "it is removed", func() bool { return fleet.Start(t, p.Dir, "schedule", "nightly", "--remove").Wait() == nil })
	fleet.Start(t, p.Dir, "schedule", "nightly", "--remove").Fails(t, "there is no schedule partita/dev/sequence.nightly")
	fleet.Eventually(t, "the exchange is empty", func() bool { return leftIn(exchangeOf(p)) == nil })
}

func TestATimeThatTheClocksSkipOrRepeatIsRefused(t *testing.T) {
	// In 2027 Berlin's clocks go from 02:00 to 03:00 on 28 March, and New York's from 02:00 back to 01:00 on 7 November.
	for when, want := range map[[2]string]string{
		{"30 2 * * *", "Europe/Berlin"}:       "2027-03-28 02:30 does not occur",
		{"0 1 * * *", "America/New_York"}:     "2027-11-07 01:00 occurs twice",
		{"0 3 * * *", "Europe/Berlin"}:        "",
		{"30 2 * * MON-FRI", "Europe/Berlin"}: "",
		{"30 * * * *", "Europe/Berlin"}:       "",
		{"30 2 * * *", "UTC"}:                 "",
	} {
		err := cluster.CheckClock(&lang.Schedule{Cron: lang.Text{Value: when[0]}, TimeZone: lang.Text{Value: when[1]}}, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", when, err, want)
		}
	}
}
