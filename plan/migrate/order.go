package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// These stages go by the order of the rows.

// produced returns a find for a stage that makes some columns, which its output names by calls such as KeyChange().
func produced(byCall map[string]string) func(stream, datastage.Column) value {
	return func(rows stream, c datastage.Column) value {
		if function, _, isCall := strings.Cut(c.Derivation, "("); isCall && byCall[datastage.Key(function)] != "" {
			return rows.get(byCall[datastage.Key(function)])
		}
		return rows.byMapping(c)
	}
}

func (f *flow) sort() {
	f.heed("operator", "stable", "collation_sequence", "workspace")
	keys, unique, flagKey, flagCluster := f.keys(f.inputs[0]), f.on("unique"), f.on("flagKey"), f.on("flagCluster")
	var given []string // the leading keys that it does not sort on
	for i, key := range f.properties.All("key") {
		if mode := key.Inner.Get("sorted-clustered"); mode != "" && len(given) == i && i < len(keys) {
			given = append(given, keys[i].name)
		}
	}
	if keys == nil {
		f.gap("it has no key", f.original())
		return
	}
	var rows stream
	if unique || flagKey || flagCluster {
		rows = f.keyed(namesOf(keys))[0]
	} else {
		rows, _ = f.arrived(0)
	}
	partition := gathering(keys)
	if rows.spread.keyed() && subset(rows.spread.keys, namesOf(keys[:max(len(given), 1)])) && !keys[0].caseless {
		partition = hashOf(rows.spread.keys)
	}
	if len(given) > 0 && (flagCluster || len(given) > len(rows.order) || !slices.Equal(rows.order[:len(given)], keys[:len(given)])) {
		f.find("its leading keys were said to be in order already; they are now sorted on too")
	}
	order := rows.grouped(keys)
	if !slices.Equal(order[:len(keys)], keys) {
		order = keys
	}
	if flagCluster && len(given) > 0 { // the groups of the leading keys are flagged by a sort of their own
		name := f.stageNames.fresh(f.name + "_groups")
		f.body.add("stage", "sort", name).set("input", rows.link).set("partition", partition).set("keys", spellOrder(keys[:len(given)]))
		rows.link = "stage." + name
	}
	b := f.over("sort", rows).set("partition", partition).set("keys", spellOrder(keys)).flag("unique", unique)
	flag := func(setting, name string) {
		b.text(setting, name)
		rows.columns = append(slices.Clip(rows.columns), column{name: name, Type: schema.Of(schema.Bool)})
	}
	if flagKey {
		flag("key_change", "keyChange")
	}
	if flagCluster && len(given) > 0 {
		b.names("already_sorted", given)
		flag("cluster_key_change", "clusterKeyChange")
	} else if flagCluster {
		f.gap("it flags clusters, but sorts on all its keys", "")
	}
	rows.order, rows.sequenced = order, true
	f.handOn(rows, produced(map[string]string{"keychange": "keyChange", "clusterkeychange": "clusterKeyChange"}))
}

func (f *flow) removeDuplicates() {
	f.heed("collation_sequence")
	keys := f.keys(f.inputs[0])
	if keys == nil {
		f.gap("it has no key", f.original())
		return
	}
	rows, keys := f.folded(f.stage.Inputs[0].Name, f.keyed(namesOf(keys))[0], keys)
	if !rows.sequenced && len(rows.order) <= len(keys) {
		f.find("its rows have no order, so the one that is kept of each key is chosen by its values")
	}
	rows.order, rows.sequenced = rows.grouped(keys), true
	f.over("remove_duplicates", rows).set("partition", hashOf(namesOf(keys))).set("sort", spellOrder(rows.order)).names("keys", namesOf(keys)).text("keep", f.get("keep"), "first")
	f.handOn(rows, stream.byMapping)
}

func (f *flow) headOrTail() {
	f.heed("selection", "part")
	rows, kind, count := f.inTurn("took its rows"), strings.ToLower(f.stage.Type[len("Px"):]), f.amount(f.get("nrecs"))
	if f.on("all") {
		count = strconv.Itoa(1<<31 - 1)
	}
	b := f.over(kind, rows).set("sort", spellOrder(rows.order)).set("rows", count)
	if kind == "head" {
		b.set("skip", f.amount(f.get("skip"))).set("every", f.amount(f.get("period")))
	}
	f.handOn(rows, stream.byMapping)
}

func (f *flow) sample() {
	rows := f.inTurn("drew its sample")
	b, percents := f.over("sample", rows).set("sort", spellOrder(rows.order)).set("seed", f.amount(f.get("seed"))), f.all("percent")
	if period := f.get("sample", "period"); f.get("selection") == "period" || percents == nil {
		b.set("every", f.amount(period))
		f.handOn(rows, stream.byMapping)
		return
	}
	f.find("its random draws are not those of DataStage")
	for _, percent := range percents {
		if i := percent.Inner.Number("output"); i >= 0 && i < len(f.outputs) {
			output, hand := f.branch(f.outputs, i, rows, false)
			output.set("percent", f.amount(percent.Value))
			hand()
		}
	}
}

func (f *flow) peek() {
	const most = 1000
	f.heed("name", "columns", "selection", "part", "delim", "skip", "period")
	rows, _ := f.arrived(0)
	count := f.amount(f.get("nrecs"))
	if n, _ := strconv.Atoi(count); f.on("all") || n > most {
		count = strconv.Itoa(most)
	}
	b := f.over("peek", rows).set("sort", spellOrder(rows.order)).names("columns", f.resolve(rows, slices.Concat(f.all("field"), f.properties.Inner("field")).Values()))
	if count != "10" {
		b.set("rows", count)
	}
	f.handOn(rows, stream.byMapping)
}

// stateKeys has a surrogate_key go on from a state file or a database's sequence, whose last key only the user can know.
func (f *flow) stateKeys(b *block, source, file string) {
	state := f.keyState(cmp.Or(file, f.unit.name+"_"+f.name))
	set := f.project.ownSet("first_keys", "The first key that each state may give: one more than the last that DataStage gave. Later runs go on from the ledger's.")
	first := set.declare(datastage.Parameter{Name: state, Type: datastage.Integer, Prompt: "was " + cmp.Or(file, "unnamed")})
	b.text("state", state).set("start", f.use(first).bare)
	f.find("the export lacks the last key of its %s, so %s must be given the next", lo.Ternary(source == "file" || source == "", "state file", "sequence"), first.address())
}

// keyState names the stored keys after their file.
func (f *flow) keyState(file string) string {
	plain := strings.TrimRight(slashed(file), "/")
	return identifier(strings.Trim(fileExtension().ReplaceAllString(plain[strings.LastIndexByte(plain, '/')+1:], ""), "#"))
}

func (f *flow) surrogateKey() {
	f.heed("num-inputs", "num-outputs", "asSequencer", "blockSize", "block_size", "fileBlockSize", "initial_value", "start_value", "update_action", "dbtype", "username", "password", "dbname", "server")
	source, file, key := f.get("keysourcetype"), f.get("sk_id"), cmp.Or(f.get("output_key"), "key")
	switch {
	case len(f.outputs) == 0 && len(f.inputs) == 1:
		f.raiseKeys(file)
		return
	case len(f.inputs) == 0 && len(f.outputs) == 1:
		name := f.stageNames.fresh(f.name + "_rows")
		f.body.add("source", "row_generator", name).set("rows", f.amount(f.get("records"))).add("column", temporary+"row").set("type", "int64")
		f.inputs = []stream{{link: "source." + name, columns: []column{{name: temporary + "row", Type: schema.Of(schema.Int64)}}, sequenced: true}}
	case len(f.inputs) == 0:
		f.gap("it only creates or deletes a state file, which the ledger has no need of", f.original())
		return
	default:
		f.inputs[0], _ = f.arrived(0)
	}
	rows, name := f.inputs[0], identifier(key)
	if rows.has(name) {
		name = temporary + name
	}
	f.stateKeys(f.over("surrogate_key", rows).set("sort", spellOrder(rows.order)).text("column", name), source, file)
	rows.columns = append(slices.Clip(rows.columns), column{name: name, Type: schema.Of(schema.Int64)})
	f.handOn(rows, func(rows stream, c datastage.Column) value {
		if c.Name == key {
			return rows.get(name)
		}
		return produced(map[string]string{"surrogatekeygen": name})(rows, c)
	})
}

// raiseKeys moves a state past its input's highest key, by drawing one key after that.
func (f *flow) raiseKeys(file string) {
	highest, one := f.inputs[0].get(f.get("input_key")), f.stageNames.fresh(f.name+"_one")
	f.body.add("source", "row_generator", one).set("rows", "1").add("column", "one").set("type", "int8")
	after := f.integer(highest)
	after.text = "max(" + after.text + ")"
	b := f.start("stage", "surrogate_key").set("input", "source."+one).text("column", "last_key").set("reference", f.inputs[0].link)
	b.set("after", f.written(after, "the key", f.get("input_key"))).text("state", f.keyState(file))
	f.body.add("stage", "peek", f.stageNames.fresh(f.name+"_last")).set("input", f.address()).names("columns", []string{"last_key"})
	f.find("it moves the stored keys past the highest of its input, and uses up one key; it never moves them back")
}
