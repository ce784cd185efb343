package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/plan/stage"
)

// python is the source of a Python expression.
type python string

// str returns a string literal. Python has all the escapes that Go writes for UTF-8.
func str(text string) python { return python(strconv.Quote(text)) }

func number(n int) python { return python(strconv.Itoa(n)) }

// enclosed puts some items on one line if they are short, and else each on its own.
func enclosed(open string, items []python, end string) python {
	var line, lines strings.Builder
	for _, item := range items {
		line.WriteString(", " + string(item))
		lines.WriteString("\n    " + strings.ReplaceAll(string(item), "\n", "\n    ") + ",")
	}
	if line.Len() < 100 && !strings.Contains(line.String(), "\n") {
		return python(open + strings.TrimPrefix(line.String(), ", ") + end)
	}
	return python(open + lines.String() + "\n" + end)
}

func list(items []python) python { return enclosed("[", items, "]") }

// call is one of a class of the runtime.
type call struct {
	class string
	args  []python
}

// with adds an argument, unless it has the class's default.
func (c *call) with(name string, value python, differs bool) *call {
	if differs {
		c.args = append(c.args, python(name)+"="+value)
	}
	return c
}

func (c *call) python() python { return enclosed("partita."+c.class+"(", c.args, ")") }

func formulaOf(formula lang.Formula) python {
	var parts []python
	for _, part := range formula {
		switch {
		case part.Binding != nil:
			parts = append(parts, (&call{"Param", []python{str(part.Binding.Address())}}).python())
		case part.Variable != "":
			parts = append(parts, (&call{"Env", []python{str(part.Variable)}}).with("fallback", formulaOf(part.Fallback), part.Fallback != nil).python())
		case part.Null:
			parts = append(parts, "None")
		default:
			parts = append(parts, str(part.Text))
		}
	}
	return list(parts)
}

// driver returns the Python file that describes the job to the runtime.
func (j *job) driver() string {
	var parameters, sources, targets, rejects []python
	for _, p := range j.used {
		parameters = append(parameters, p.python())
	}
	for i, s := range j.plan.Stages {
		if reads := j.script.Stages[i].Reads; reads != nil {
			sources = append(sources, j.source(s, reads))
		}
		if writes := j.script.Stages[i].Writes; writes != nil {
			targets = append(targets, j.target(s, writes))
		}
		for _, view := range j.rejectViews(s) {
			rejects = append(rejects, str(view))
		}
	}
	whole := (&call{class: "Job"}).with("name", str(j.unit.Name), true).with("sql", list([]python{"HERE / " + str(j.file+".sources.sql"), "HERE / " + str(j.file+".sql")}), true).
		with("parameters", list(parameters), parameters != nil).with("sources", list(sources), sources != nil).
		with("targets", list(targets), targets != nil).with("rejects", list(rejects), rejects != nil)
	return fmt.Sprintf(`"""Runs the job %s on Spark. Made by partita export spark.

    spark-submit %s --root FOLDER [--set NAME=VALUE]...
"""

from pathlib import Path

import partita_spark as partita

# Databricks gives a task's file no __file__.
HERE: Path = Path(globals().get("__file__") or Path(partita.__file__).parent).parent

JOB: partita.Job = %s

if __name__ == "__main__":
    partita.main(JOB)
`, j.unit.Name, j.driverName(), whole.python())
}

func (p *parameter) python() python {
	c := (&call{"Parameter", []python{str(p.Address())}}).with("marker", str(p.marker), true).with("default", formulaOf(p.formula), p.formula != nil).
		with("view", str(p.view), p.view != "").with("empty_is_null", "True", p.Type().Nullable && !p.Type().IsString())
	if value := p.Passed(); p.fixed {
		c.with("fixed", formulaOf(lang.Formula{{Text: value.Text, Null: value.Null}}), true)
	}
	return c.with("inner", "True", p.inner).with("secret", "True", p.Secret()).python()
}

// filed starts the call for a source or a target.
func (j *job) filed(class string, s *stage.Stage, view, path string) *call {
	layout, format := s.Layout()
	formula := j.paths[s.Address()]
	byExtension := !layout.Format.Set || format == "delimited" && !layout.Delimiter.Set
	waits := slices.ContainsFunc(formula, func(part lang.Part) bool { return part.Binding != nil })
	return (&call{class: class}).with("stage", str(s.Address()), true).with("view", str(view), true).with("path", formulaOf(formula), true).
		with("extension", str(stage.ExtensionOf(path)), byExtension && waits).
		with("compression", str(layout.Compression.Value), layout.Compression.Set && format == "delimited")
}

func (j *job) source(s *stage.Stage, reads *sql.Reading) python {
	var columns []python
	text := reads.Text
	if text == nil {
		for _, f := range reads.Fields {
			columns = append(columns, str(f.Heading())+": "+str(strings.ToLower(strings.ReplaceAll(j.script.Type(spark.StoredType(f.Type)), " ", ""))))
		}
		return j.filed("Parquet", s, reads.View, s.Source.Files.Path).with("columns", enclosed("{", columns, "}"), true).python()
	}
	for _, f := range reads.Fields {
		null := f.Spelling.NullMarker()
		columns = append(columns, (&call{"Column", []python{str(f.Heading())}}).with("place", number(f.Position), !text.Header).with("null_marker", str(null), null != "").python())
	}
	syntax := text.Syntax
	return j.filed("Delimited", s, reads.View, s.Source.Files.Path).with("columns", list(columns), true).with("width", number(text.Width), !text.Header).
		with("delimiter", str(syntax.Delimiter), syntax.Delimiter != "").with("final_delimiter", "True", syntax.Final).
		with("quote", "None", syntax.Unquoted).with("quote", str(string(syntax.Quote)), syntax.Quote != 0).with("quoted_null", "True", syntax.QuotedNull).
		with("ending", str(syntax.Ending), syntax.Ending != "").with("skip_lines", number(text.Margins.Skip), text.Margins.Skip > 0).python()
}

func (j *job) target(s *stage.Stage, writes *sql.Writing) python {
	file := s.File
	c := j.filed("TextTarget", s, writes.View, file.Path.Value).with("mode", str(file.Mode), file.Mode != stage.Overwrite).with("guard", str(j.guards[s]), j.guards[s] != "")
	if writes.Text == nil {
		c.class = "ParquetTarget"
		return c.with("compression", str(string(s.PageCompression())), true).python()
	}
	return c.with("header", str(string(file.Header)), file.Header != nil).with("ending", str(file.Ending), file.Ending != "\n").python()
}
