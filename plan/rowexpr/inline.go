package rowexpr

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// maxInlined bounds the operations that functions may add to one expression. An argument counts each time that it is read.
const maxInlined = 10_000

// inlining is shared by an expression and the values of all the functions that it calls.
type inlining struct {
	calls []*lang.Function // that are being put in place, outermost first
	spent int
}

// spend counts operations inside a function, and reports whether they are within the limit.
func (in *inlining) spend(operations int) bool {
	if len(in.calls) == 0 {
		return true
	}
	in.spent += operations
	return in.spent <= maxInlined
}

func sizeOf(e *expr.Expr) (size int) {
	e.Any(func(*expr.Expr) bool {
		size++
		return size > maxInlined
	})
	return size
}

func isBuiltIn(name string) bool {
	return expr.Lookup(name) != nil || aggregate.Lookup(name) != nil || isPlaceFunction(name) || name == columnCall || name == anyColumnCall
}

// refuseBuiltInName reports a function that would hide one of ours.
func refuseBuiltInName(f *lang.Function, diags *diag.List) bool {
	if isBuiltIn(f.Name) {
		diags.Error(diag.DuplicateName, f.At, "there is a built-in function called %s", f.Name).WithFix("Rename this one.")
	}
	return isBuiltIn(f.Name)
}

// inline puts a project's function, named by path, in the place of its call.
func (c *compiler) inline(path []string, call *ast.CallNode) *expr.Expr {
	at := c.rangeOf(call)
	f := c.Parameters.Function(path, c.rangeOf(call.Callee), c.Diags)
	args, ok := c.compileAll(call.Arguments...)
	if f == nil || refuseBuiltInName(f, c.Diags) || !ok || c.recurs(f, at) {
		return nil
	}
	if len(args) != len(f.Arguments) {
		c.Diags.Error(diag.TypeMismatch, at, "wrong number of arguments: %d given for %s", len(args), f.Signature()).
			WithFix("Give one for each.").WithNote(f.Head, "the function is defined here")
		return nil
	}
	for i := range args {
		args[i] = c.pass(args[i], &f.Arguments[i], c.rangeOf(call.Arguments[i]))
		ok = ok && args[i] != nil
	}
	if !ok {
		return nil
	}
	var found diag.List
	value := c.inlining.value(f, args, at, &found)
	c.Diags.Add(found.Noted(diag.Note{Message: f.Name + " is called here", Range: at}))
	return uncaught(value, args)
}

// uncaught keeps a call such as try, inside a function, from hiding the failure of an argument that the caller computed.
func uncaught(value *expr.Expr, args []*expr.Expr) *expr.Expr {
	if value == nil || !value.Any(func(part *expr.Expr) bool { return part.Function != nil && part.Function.Catches }) {
		return value
	}
	for _, arg := range args {
		if arg.MayFail() { // the condition computes the argument once more, and is always true
			computed, _ := expr.Lookup("is_null").Call(arg.Text, arg)
			always, _ := expr.EitherOf(computed, expr.BoolOf(true))
			value = &expr.Expr{Form: expr.If, Type: value.Type, Args: []*expr.Expr{always, value, expr.LiteralOf(value.Type, schema.Value{})}, Text: value.Text}
		}
	}
	return value
}

func (c *compiler) recurs(f *lang.Function, at hcl.Range) bool {
	first := slices.Index(c.inlining.calls, f)
	if first < 0 {
		return false
	}
	var names []string
	for _, caller := range c.inlining.calls[first:] {
		names = append(names, caller.Name)
	}
	c.Diags.Error(diag.Cycle, at, "a function cannot call itself: %s calls %s", strings.Join(names, " calls "), f.Name).
		WithFix("Write the steps out; to repeat them for each row, use a transformer's loop.")
	return true
}

// pass converts a value to an argument's type.
func (c *compiler) pass(value *expr.Expr, to *lang.Argument, at hcl.Range) *expr.Expr {
	var found diag.List
	if to.Constant.Value && value.Form != expr.Literal {
		found.Error(diag.TypeMismatch, at, "%s must be a constant that is known when planning", to.Name).WithFix("Write the value itself.")
		value = nil
	}
	value = Assign(value, to.Type.Type, lang.Label{Name: to.Name, At: at}, false, &found)
	c.Diags.Add(found.Noted(diag.Note{Message: "the argument is declared here", Range: to.Head}))
	if value != nil {
		value, _ = expr.Fold(value)
	}
	return value
}

// value compiles a function's expression over some arguments. If that is too large, the outermost call, at at, is blamed.
func (in *inlining) value(f *lang.Function, args []*expr.Expr, at hcl.Range, diags *diag.List) *expr.Expr {
	if in.spent > maxInlined {
		return nil
	}
	c := newCompiler(Scope{Diags: diags, Parameters: f.Scope}, &f.Value, in)
	c.Name = func(name lang.Label) *expr.Expr {
		var known []diag.Option
		for i, a := range f.Arguments {
			known = append(known, diag.Option{Name: a.Name, Kind: diag.Column, Detail: a.Type.Type.String(), Doc: a.Description.Value, At: a.At})
			if a.Name == name.Name {
				if c.parameters++; args[i] == nil || !in.spend(sizeOf(args[i])) {
					return nil
				}
				return args[i]
			}
		}
		diags.Error(diag.UnknownColumn, name.At, "%s has no argument %q", f.Name, name.Name).WithFix("Declare it with an argument block.").SuggestAmong(name.Name, known)
		return nil
	}
	in.calls = append(in.calls, f)
	value := c.whole()
	if in.calls = in.calls[:len(in.calls)-1]; in.spent > maxInlined && len(in.calls) == 0 {
		diags.Error(diag.TooLarge, at, "with its functions in place, this has more than %d operations", maxInlined).
			WithFix("Compute a part once, in a transformer's variable, and pass that.").WithNote(f.Head, "the function is defined here")
	}
	return Assign(value, f.Returns.Type, lang.Label{Name: "the result of " + f.Name, At: f.Value.At}, false, diags)
}

// CheckFunction reports what is wrong with a function whatever it is called with.
func CheckFunction(f *lang.Function, diags *diag.List) {
	if f.Diagnostics.HasErrors() || refuseBuiltInName(f, diags) {
		return
	}
	args := make([]*expr.Expr, len(f.Arguments))
	for i, a := range f.Arguments {
		if !a.Constant.Value { // what depends on a constant's value is checked at each call
			args[i] = expr.ColumnOf(vector.ID(i+1), a.Type.Type)
		}
	}
	new(inlining).value(f, args, f.Head, diags)
}
