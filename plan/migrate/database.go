package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// changesRows matches the connectors' properties that change which rows are read or written, and that are not translated. Their hundreds of others only tune.
var changesRows = lazy.Regexp(`^(limitrows|rowlimit|rowstart|bytelimit|sql.*read(statement)?fromfile.*|beforeafter.*(readfromfile.*|node|sqlnode)|transactionbeginend|` +
	`tablenametablescope|sqlplsqlblock|sqluserdefinedsql.*|callstatement|staticstatement|updatestatement|` + strings.ToLower(datastage.Unreadable) + `)$`)

// database translates a connector. One that has a gap is left whole as one, so that it can be bound to a file.
func (f *flow) database() {
	if f.end() == nil {
		return
	}
	for _, p := range f.properties {
		if f.heed(p.Name); p.On() && changesRows().MatchString(datastage.Key(p.Name)) || p.Is("sampling_type") && p.Value != "none" {
			f.gap("the property "+p.Name+" is not translated", f.original())
		}
	}
	table := strings.TrimPrefix(f.get("schema_name")+"."+f.get("TableName"), ".")
	if len(f.inputs) == 0 {
		f.readTable(table)
	} else {
		f.writeTable(table)
	}
}

func (f *flow) connected() string { return f.connection(dialectOf(f.stage.Type), f.properties) }

// beforeAndAfter returns the statements that a connector runs around its rows.
func (f *flow) beforeAndAfter() (before, after string) {
	if f.properties.Has("BeforeAfter") && !f.on("BeforeAfter") || f.properties.Has("BeforeAfterSQL") && !f.on("BeforeAfterSQL") {
		return "", ""
	}
	before, after = f.get("BeforeAfter/BeforeSQL", "BeforeAfter/Before", "BeforeAfterSQL/BeforeSQL"), f.get("BeforeAfter/AfterSQL", "BeforeAfter/After", "BeforeAfterSQL/AfterSQL")
	return f.withinTransaction(before), f.withinTransaction(after)
}

var (
	truncation = lazy.Regexp(`(?i)(^|;)(\s*)truncate\s+(?:table\s+)?([^\s;]+)(?:\s+(?:immediate|(?:drop|reuse)\s+storage))*\s*(?:;|$)`)
	commitWord = lazy.Regexp(`(?i)(^|;)\s*commit(\s+work)?\s*;?\s*$`)
	loneCall   = lazy.Regexp(`(?is)^\s*begin\s+([\w$#.]+)\s*(\([^;]*\))?\s*;\s*end\s*;?\s*/?\s*$`)
)

// withinTransaction rewrites the usual statements that would commit, since a load and its SQL are one transaction.
func (f *flow) withinTransaction(statements string) string {
	if parts := loneCall().FindStringSubmatch(statements); parts != nil {
		return "call " + parts[1] + cmp.Or(parts[2], "()")
	}
	for truncation().MatchString(statements) {
		f.find("its TRUNCATE is now a DELETE, which a job that fails undoes")
		statements = truncation().ReplaceAllString(statements, "${1}${2}delete from ${3};")
	}
	return commitWord().ReplaceAllString(statements, "$1")
}

func (f *flow) generatesSQL() bool { return f.on("GenerateSQL") || !f.properties.Has("GenerateSQL") }

var orderBy = lazy.Regexp(`(?is)\border\s+by\s+([\w\s.,"]+?)\s*;?\s*$`)

func (f *flow) readTable(table string) {
	link, query := f.outputs[0], f.get("SQL/SelectStatement", "select_statement")
	if f.generatesSQL() && strings.Trim(table, ".") != "" && (f.on("GenerateSQL") || f.get("read_mode") != "select") {
		query = ""
		if clauses := strings.TrimSpace(f.get("SQL/WhereClause") + " " + f.get("SQL/OtherClause")); clauses != "" {
			query = "select * from " + table + lo.Ternary(f.get("SQL/WhereClause") != "", " where", "") + " " + strings.TrimPrefix(strings.TrimPrefix(clauses, "where "), "WHERE ")
		}
	}
	fields, ok := f.declaredFields(link.Columns)
	if before, after := f.beforeAndAfter(); before+after != "" {
		f.gap("a source runs no SQL before or after it; put that in the steps of a sequence", f.original())
	} else if query+strings.Trim(table, ".") == "" {
		f.gap("it names neither a table nor a query", f.original())
	}
	setting, what := "table", f.template(table).need().String()
	if query != "" {
		setting, what = "query", f.sql(query)
	}
	if !ok || f.gaps != nil {
		return
	}
	f.start("source", "database").set("connection", f.connected()).set(setting, what).set("schema", f.schema(link, fields)).text("on_reject", "fail")
	rows := declaredStream(f.address(), link.Columns)
	rows.sequenced = false
	for key := range strings.SplitSeq(append(orderBy().FindStringSubmatch(query), "", "")[1], ",") {
		words := append(strings.Fields(strings.ReplaceAll(key, `"`, "")), "", "")
		i := rows.index(words[0][strings.LastIndexByte(words[0], '.')+1:])
		if i < 0 {
			break
		}
		rows.order = append(rows.order, sortKey{name: rows.columns[i].name, descending: strings.EqualFold(words[1], "desc")})
	}
	f.hand(link, rows, rows.byName)
}

// writeModes has ours for each of Cloud Pak's, and for each code of the Oracle, Db2, ODBC and Teradata connectors.
var writeModes = map[string]string{
	"": "append", "0": "append", "insert": "append", "bulkload": "append", "6": "append", "1": "update", "update": "update", "2": "delete", "delete": "delete",
	"3": "upsert", "4": "upsert", "5": "upsert", "merge": "upsert", "insertthenupdate": "upsert", "updatetheninsert": "upsert", "deletetheninsert": "upsert",
	"insertupdate": "upsert", "updateinsert": "upsert", "deleteinsert": "upsert",
}

func (f *flow) writeMode() (mode string, creates bool) {
	code, scheme := datastage.Key(f.get("WriteMode")), dialectOf(f.stage.Type)
	if mode = writeModes[code]; len(code) == 1 && code != "0" {
		f.assume("The write mode %s of %s is %s", code, f.stage.Type, mode)
		if known := slices.Contains([]string{"oracle", "db2", "odbc", "teradata"}, scheme); !known || code == "6" && scheme != "oracle" && scheme != "db2" {
			mode = ""
		}
	}
	action := datastage.Key(f.get("TableAction"))
	clears := slices.Contains([]string{"2", "replace", "3", "truncate"}, action)
	switch {
	case mode == "":
		f.gap("the write mode "+code+" is not translated", f.original())
	case clears && mode != "append" && mode != "upsert" || f.get("TableAction/GenerateTruncateStatement/TruncateStatement", "TableAction/GenerateCreateStatement/CreateStatement") != "":
		f.gap("its table action is not translated", f.original())
	case clears && mode == "append":
		mode = "replace"
	}
	if action == "2" || action == "replace" {
		f.find("DataStage dropped the table and made it anew; its rows are now replaced, in one transaction")
	}
	return mode, slices.Contains([]string{"1", "create", "2", "replace"}, action)
}

func (f *flow) writeTable(table string) {
	link := f.stage.Inputs[0]
	rows, sorts := f.arrived(0)
	mode, creates := f.writeMode()
	w := writing{table: table, keys: keyColumns(link)}
	if listed := f.get("key_column_names"); listed != "" {
		w.keys = strings.Split(listed, ",")
	}
	for _, c := range link.Columns {
		w.columns = append(w.columns, [2]string{c.Name, c.Name})
	}
	if !f.generatesSQL() && f.gaps == nil {
		w = f.ownStatements(mode)
	}
	keyed := mode != "append" && mode != "replace"
	if keyed && w.keys == nil && f.gaps == nil {
		f.gap("it changes rows by key, but no column is one", f.original())
	} else if w.table == "" && f.gaps == nil {
		f.gap("it names no table", f.original())
	}
	before, after := f.beforeAndAfter()
	if action := datastage.Key(f.get("TableAction")); mode == "upsert" && slices.Contains([]string{"2", "replace", "3", "truncate"}, action) {
		before = strings.TrimSuffix(before, ";") + ";\ndelete from " + w.table
	}
	name, first, last := f.template(w.table).need().String(), f.sql(strings.TrimPrefix(before, ";")), f.sql(after)
	var selected []string
	var renamed []attribute
	for _, pair := range w.columns {
		own := append(f.resolve(rows, pair[:1]), "")[0]
		if selected = append(selected, own); !strings.EqualFold(own, pair[1]) {
			renamed = append(renamed, attribute{name: own, value: quote(pair[1])})
		}
	}
	keys := f.resolve(rows, w.keys)
	if f.gaps != nil {
		return
	}
	b := f.start("target", "database").set("input", rows.link)
	if len(selected) < len(rows.columns) && (!f.generatesSQL() || !link.In.On("RTColumnProp")) {
		b.names("select", selected)
	}
	if sorts || keyed {
		b.set("sort", spellOrder(rows.order))
	}
	if b.set("connection", f.connected()).set("table", name).text("mode", mode, "append").flag("create", creates); keyed {
		b.names("keys", keys)
	}
	b.set("rename", object(renamed)).set("before", first).set("after", last)
	f.targetRejects(b, rows, mode)
}

func (f *flow) targetRejects(b *block, rows stream, mode string) {
	fails := f.on("Session/FailOnRowErrorPX", "Session/FailOnRowErrorSE") || !f.properties.Has("Session/FailOnRowErrorPX") && !f.properties.Has("Session/FailOnRowErrorSE")
	switch {
	case f.rejects != nil:
		f.handRejects(f.rejects, f.address()+".rejects", rows)
		f.find("its reject link takes every row that the database refuses or has no match for, whatever the conditions that were chosen")
	case !fails:
		f.saveRejects(f.address()+".rejects", "DataStage passed over the rows that the database refuses")
	case mode == "update" || mode == "delete":
		b.text("on_miss", "drop")
		f.find("a row whose key is not in the table changes nothing, as before, and is now counted")
		fallthrough
	default:
		b.text("on_reject", "fail")
	}
}
