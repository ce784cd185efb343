package diag

// Code is a diagnostic's stable name.
type Code string

// The codes. Codes describes each.
const (
	Syntax                 Code = "syntax"
	UnknownBlock           Code = "unknown-block"
	UnknownAttribute       Code = "unknown-attribute"
	MissingAttribute       Code = "missing-attribute"
	InvalidValue           Code = "invalid-value"
	DuplicateName          Code = "duplicate-name"
	UnknownReference       Code = "unknown-reference"
	UnknownColumn          Code = "unknown-column"
	UnknownFunction        Code = "unknown-function"
	TypeMismatch           Code = "type-mismatch"
	InterpolatedExpression Code = "interpolated-expression"
	MissingParameter       Code = "missing-parameter"
	MissingValues          Code = "missing-values"
	Cycle                  Code = "cycle"
	UnreadOutput           Code = "unread-output"
	WrongPartitioning      Code = "wrong-partitioning"
	UnsortedInput          Code = "unsorted-input"
	DuplicatedRows         Code = "duplicated-rows"
	UnorderedState         Code = "unordered-state"
	KeyTypeMismatch        Code = "key-type-mismatch"
	UnhandledRejects       Code = "unhandled-rejects"
	ImplicitPartitioning   Code = "implicit-partitioning"
	ImplicitSort           Code = "implicit-sort"
	PartitionDependent     Code = "partition-dependent"
	NullToRequired         Code = "null-to-required"
	LossyConversion        Code = "lossy-conversion"
	UnusedWaiver           Code = "unused-waiver"
	WriteConflict          Code = "write-conflict"
	UnreachableStep        Code = "unreachable-step"
	LiteralSecret          Code = "literal-secret"
	ModuleUnavailable      Code = "module-unavailable"
	ModuleMismatch         Code = "module-mismatch"
	ImportGap              Code = "import-gap"
	InvalidCopybook        Code = "invalid-copybook"
	TooLarge               Code = "too-large"
	NotExportable          Code = "not-exportable"
)

// Codes is every code, with its level and when it is raised.
var Codes = []struct {
	Code        Code
	Level, When string
}{
	{WrongPartitioning, "error", "The stated partitioning can separate rows with equal keys, or the inputs disagree."},
	{UnsortedInput, "error", "The stated sort does not lead with the keys, or a repartition undoes it."},
	{DuplicatedRows, "error", "`entire` feeds an aggregator, a target, the kept side of a join, or another partitioner."},
	{UnorderedState, "error", "A carried variable has no defined row order, or its groups are split across partitions."},
	{KeyTypeMismatch, "error", "Keys cannot be compared exactly."},
	{UnhandledRejects, "error, warning", "Error: a lookup states no policy, or rejects to an output that nothing reads. Warning: a source or a database target has neither a reject link nor `on_reject`."},
	{ImplicitPartitioning, "warning", "The planner had to insert a partitioner."},
	{ImplicitSort, "warning", "The planner had to insert a sort."},
	{PartitionDependent, "warning", "An expression or a collector depends on the partition's number or count."},
	{NullToRequired, "warning", "A value that can be null goes into a type that is not nullable."},
	{LossyConversion, "warning", "Some values would not fit the declared type, and would be rejected."},
	{UnreadOutput, "warning", "A stage's rows, or a named output's, go nowhere."},
	{UnusedWaiver, "warning", "A stage waives a warning that it does not have."},
	{WriteConflict, "error", "Two targets, or two steps that can overlap, write one place; or DDL can overlap a load."},
	{UnreachableStep, "error", "A step waits for endings that cannot come about, or its condition is never true."},
	{LiteralSecret, "error", "A password or token stands in the source."},
	{Syntax, "error", "A file is not HCL, or a row expression cannot be parsed."},
	{UnknownBlock, "error", "No such block or stage kind exists here."},
	{UnknownAttribute, "error", "The block has no such attribute."},
	{MissingAttribute, "error", "A required attribute or block is absent."},
	{InvalidValue, "error", "A value is not one that the attribute or parameter takes."},
	{DuplicateName, "error", "One name is given to two things."},
	{UnknownReference, "error", "No such job, stage, step, output, schema, connection, parameter or environment exists."},
	{UnknownColumn, "error", "The link has no such column."},
	{UnknownFunction, "error", "No such function exists, or it cannot be used here."},
	{TypeMismatch, "error", "An operand, an argument or a column has the wrong type."},
	{InterpolatedExpression, "error", "A row expression, SQL or a shell script uses `${}`, which would turn a value into code."},
	{MissingParameter, "error", "`apply` was given no value for a parameter that has no default."},
	{MissingValues, "error", "A strict environment has no values of its own in a parameter set that has some."},
	{Cycle, "error", "Stages, steps, sequences, parameters, environments, containers or functions depend on each other in a circle."},
	{ModuleUnavailable, "error", "A module cannot be read, is not in `partita.lock`, or has not been fetched."},
	{ModuleMismatch, "error", "A module's content is not what `partita.lock` pins."},
	{ImportGap, "error", "A [gap](migrating.md#gaps) marks something that `partita import` could not translate."},
	{InvalidCopybook, "error", "A COBOL copybook has a mistake, or uses something that is not supported."},
	{TooLarge, "error", "Containers, functions, modules, sequences, loops, schemas or copybooks expand past a stated limit."},
	{NotExportable, "error", "[`partita export spark`](spark.md) meets something that it cannot say with the same meaning."},
}

// Meaning returns when a code is raised.
func Meaning(code Code) (when string) {
	for _, c := range Codes {
		if c.Code == code {
			when = c.When
		}
	}
	return when
}
