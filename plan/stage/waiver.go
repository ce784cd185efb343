package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Waiver accepts one kind of warning on one stage.
type Waiver struct {
	lang.Block
	Reason lang.Text `hcl:"reason,required" doc:"Why the warning does not matter here. The score and the diff show it."`

	used bool
}

func (d *Described) waivers() []Waiver { return d.Waivers }

// Waivers returns those that are written in the stage.
func (s *Stage) Waivers() []Waiver {
	if spec, ok := s.Spec.(interface{ waivers() []Waiver }); ok {
		return spec.waivers()
	}
	return nil
}

// waive drops the warnings that the stage, or the use of a container around it, accepts.
func (s *Stage) waive() {
	*s.found = slices.DeleteFunc(*s.found, func(d *diag.Diagnostic) bool {
		s.SeesPartitions = s.SeesPartitions || d.Code == diag.PartitionDependent
		for holder := s; d.Warning; holder = holder.inside.stage {
			if i := slices.IndexFunc(holder.Waivers(), func(w Waiver) bool { return w.Name == string(d.Code) }); i >= 0 {
				holder.Waivers()[i].used, s.Waived = true, append(s.Waived, holder.Waivers()[i])
				return true
			} else if holder.inside == nil {
				break
			}
		}
		return false
	})
}

// checkWaivers reports one that is wrong or, if the job is sound, idle. In a container, another use may need it.
func (s *Stage) checkWaivers(sound bool) {
	if len(s.Waivers()) == 0 {
		return
	}
	var warnings []string
	for _, c := range diag.Codes {
		if strings.Contains(c.Level, "warning") && c.Code != diag.UnusedWaiver {
			warnings = append(warnings, string(c.Code))
		}
	}
	for _, w := range s.Waivers() {
		switch {
		case !slices.Contains(warnings, w.Name):
			s.diags().Error(diag.InvalidValue, w.At, "%s is not the code of a warning, and only those can be waived", w.Name).Suggest(w.Name, warnings)
		case w.Reason.OK() && strings.TrimSpace(w.Reason.Value) == "":
			s.diags().Error(diag.InvalidValue, w.Reason.At, "a waiver needs its reason").WithFix("Say why the warning does not matter here.")
		case sound && !w.used && s.inside == nil:
			s.diags().Warn(diag.UnusedWaiver, w.Head, "%s has no %s warning to waive", s.Address(), w.Name).WithFix("Remove the waiver.")
		}
	}
}
