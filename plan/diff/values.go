package diff

import (
	"strings"

	"github.com/partita-etl/partita/lang"
)

// compareValues finds what differs in each environment, of the parameters that both versions have.
func (c *comparison) compareValues() {
	paired(c.before.Environments.All, c.after.Environments.All, func(e *lang.Environment) string { return e.Name }, func(was, is **lang.Environment) {
		switch {
		case is == nil:
			c.Values = append(c.Values, Change{Class: Breaking, Where: (*was).Name, What: "the environment is removed"})
		case was == nil:
			c.Values = append(c.Values, Change{Class: Additive, Where: (*is).Name, What: "the environment is new", At: (*is).Head})
		default:
			for _, change := range compareSettings(c.before.Values(*was), c.after.Values(*is)) {
				switch name := change.setting().Name; {
				case name == "ledger":
					change.Class = Breaking // the new one knows of no batch
				case name != "partitions" && (!strings.HasPrefix(name, "param.") || change.was == nil || change.is == nil):
					change.Class = Additive
				}
				change.Where = (*is).Name
				c.Values = append(c.Values, change.Change)
			}
		}
	})
}
