package lang

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

const parameters = `
environment "dev" {}
environment "prod" { promoted_from = "dev" }
parameter_set "s" {
  parameter "plain" {
    type    = string
    default = "default"
  }
  parameter "outer" {
    type    = string
    default = env("OUTER", "fallback")
  }
  parameter "needed" {
    type    = int32
    default = 1
  }
  parameter "pin_token" {
    type    = string(4)
    default = env("PIN")
  }
  parameter "counted" {
    type    = int32
    default = env("COUNTED")
  }
  values "prod" {
    plain  = "values"
    outer  = "values"
    needed = env("NEEDED")
  }
}
job "j" {
  parameter "derived" {
    type    = string
    default = "${param.s.plain}/${param.s.needed}"
  }
  parameter "optional" {
    type    = nullable(date)
    default = "2026-01-31"
  }
  parameter "rate" {
    type    = decimal(30, 20)
    default = 1234567890.12345678901234567891
  }
}`

func TestParameterPrecedence(t *testing.T) {
	type values = map[string]string
	for _, c := range []struct {
		name, environment string
		set, env          values
		want              string
	}{
		{"s.plain", "dev", nil, nil, "default from default"},
		{"s.plain", "prod", nil, nil, "values from values for prod"},
		{"s.plain", "prod", values{"s.plain": "set"}, nil, "set from --set"},
		{"s.plain", "prod", values{"s.plain": ""}, nil, " from --set"},
		{"s.outer", "dev", nil, nil, "fallback from default"},
		{"s.outer", "dev", nil, values{"OUTER": "env"}, "env from $OUTER"},
		{"s.outer", "dev", nil, values{"OUTER": ""}, " from $OUTER"},
		{"s.outer", "prod", nil, values{"OUTER": "env"}, "values from values for prod"},
		{"s.outer", "dev", values{"s.outer": "set"}, values{"OUTER": "env"}, "set from --set"},
		{"s.needed", "prod", nil, nil, "missing NEEDED"}, // not the default
		{"s.needed", "prod", nil, values{"NEEDED": "7"}, "7 from $NEEDED"},
		{"s.needed", "prod", values{"s.needed": "8"}, values{"NEEDED": "x"}, "8 from --set"},
		{"derived", "dev", values{"s.needed": "8"}, nil, "default/8 from default"},
		{"derived", "prod", nil, nil, "missing "},
		{"optional", "dev", values{"optional": ""}, nil, "null"},
		{"rate", "dev", nil, nil, "1234567890.12345678901234567891 from default"},
		{"s.counted", "dev", nil, values{"COUNTED": "x"}, `invalid-value: s.counted ($COUNTED): "x"`},
		{"s.pin_token", "dev", nil, values{"PIN": "12345"}, `invalid-value: s.pin_token ($PIN): "..."`},
	} {
		m := mustLoad(t, files{"main.hcl": parameters}.fs())
		var diags diag.List
		inputs := Inputs{Environment: m.ChooseEnvironment(&diags, c.environment), Set: c.set, LookupEnv: func(name string) (string, bool) {
			value, set := c.env[name]
			return value, set
		}}
		var got string
		switch b := m.NewScope(m.Jobs.All[0], inputs, &diags).Parameter(strings.Split(c.name, "."), hcl.Range{}, &diags); {
		case len(diags) > 0:
			got = messages(diags)[0][:min(len(c.want), len(messages(diags)[0]))]
		case b.Missing():
			got = "missing " + b.UnsetEnv
		case b.Value.Null:
			got = "null"
		default:
			got = schema.Format(b.Type(), b.Value) + " from " + b.From
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
