package sql

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/schema"
)

// form is the rule of a function that sees its arguments' nulls or faults. All dialects share these.
type form func(s *Scope, t schema.Type, args []Result) Result

var forms = map[string]form{
	"is_null":     nullTest("IS NULL"),
	"is_not_null": nullTest("IS NOT NULL"),
	"required": func(s *Scope, t schema.Type, args []Result) Result {
		return s.result(t, args[0].SQL, args[0].Fault, Rejects(args[0].SQL+" IS NULL", schema.MissingValue.Reason))
	},
	"coalesce": func(s *Scope, t schema.Type, args []Result) Result {
		// Each text meets those before it, so a constant beside a char is padded even if a later one is a string.
		for len(args) > 2 && t.IsString() {
			a, b := args[0], args[1]
			a.Operand, b.Operand = s.SideBySide(a.Operand, b.Operand)
			met, _ := schema.Common(a.Type, b.Type)
			args = append([]Result{s.coalesce(met, a, b)}, args[2:]...)
		}
		return s.coalesce(t, args...)
	},
	"null_to_empty": func(s *Scope, t schema.Type, args []Result) Result {
		return s.coalesce(t, args[0], Result{Operand: s.Text("")})
	},
	"null_to_zero": func(s *Scope, t schema.Type, args []Result) Result {
		return s.coalesce(t, args[0], Result{Operand: s.Constant(t, schema.Value{})})
	},
	"null_if": func(s *Scope, t schema.Type, args []Result) Result {
		equal := s.Call("==", schema.Of(schema.Bool), args[0].Operand, args[1].Operand)
		return s.result(t, Where(equal.SQL+" IS NOT TRUE", args[0].SQL), args[0].Fault, args[1].Fault)
	},
	"try": func(s *Scope, t schema.Type, args []Result) Result {
		return s.result(t, Where(cmp.Or(args[0].Fault, "NULL")+" IS NULL", args[0].SQL))
	},
	"is_valid": func(s *Scope, t schema.Type, args []Result) Result {
		return s.result(t, fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN FALSE WHEN %s IS NOT NULL THEN TRUE END", cmp.Or(args[0].Fault, "NULL"), args[0]))
	},
	"concat_ws": func(s *Scope, t schema.Type, args []Result) Result {
		call := &Call{Scope: s, Name: "concat_ws", Type: t}
		var faults []string
		for _, arg := range args {
			call.Args, faults = append(call.Args, arg.Operand), append(faults, arg.Fault)
		}
		joined := s.apply(s.Function(call.Name), call, nil)
		return s.result(t, joined.SQL, append(faults, joined.Fault)...)
	},
}

func nullTest(test string) form {
	return func(s *Scope, t schema.Type, args []Result) Result {
		return s.result(t, args[0].SQL+" "+test, args[0].Fault)
	}
}

// facts are the functions whose value is the run's.
var facts = map[string]func(*Scope) Result{
	"job_name":         func(s *Scope) Result { return Result{Operand: s.Text(s.run.Job)} },
	"stage_name":       func(s *Scope) Result { return Result{Operand: s.Text(s.stage.Address)} },
	"environment_name": func(s *Scope) Result { return Result{Operand: s.Text(s.run.Environment)} },
	"start_timestamp":  started(schema.Timestamp),
	"start_date":       started(schema.Date),
	"start_time":       started(schema.Time),
	"partition_count": func(s *Scope) Result {
		return Result{Operand: s.Constant(schema.Of(schema.Int32), schema.IntValue(int64(s.stage.Partitions)))}
	},
	"partition_number": func(s *Scope) Result {
		s.stage.given = "partition_number() depends on how the engine shares out rows, so the stage's outputs are taken from the engine"
		return Result{Operand: s.Constant(schema.Of(schema.Int32), schema.Value{})}
	},
}

func started(kind schema.Kind) func(*Scope) Result {
	return func(s *Scope) Result {
		start := s.Constant(schema.Of(schema.Timestamp), schema.IntValue(s.run.Started.UnixMicro()))
		if s.platform != nil {
			start = s.bound(StartTime, start.Type).Operand
		}
		return s.Convert(start, schema.Of(kind), nil)
	}
}
