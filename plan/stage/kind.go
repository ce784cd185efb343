// Package stage defines the kinds of stage. Each is one file: its attributes
// and their doc text, what it needs of its inputs, what it hands on, the operators that it lowers to, and its meaning in SQL.
package stage

import (
	"github.com/partita-etl/partita/plan/sql"
)

// Kind is a kind of source, stage or target.
type Kind struct {
	Role, Name string
	Doc        string
	Example    string // a block that plans inside the reference's sample job
	New        func() Spec
}

// Spec is one stage: a struct that lang decodes its block into.
type Spec interface {
	// Derive checks the stage against its inputs and declares its outputs. It reports all that is wrong.
	Derive(*Stage)
	// Lower adds the stage's operators. It runs only if the whole job has no errors.
	Lower(*Lowering)
	// Translate says the same in SQL, for the oracle. It reads what the author wrote, not what Lower made of that.
	Translate(*sql.Script)
}

// Kinds is every kind.
var Kinds = []*Kind{
	fileSourceKind,
	complexFlatSourceKind,
	databaseSourceKind,
	datasetSourceKind,
	fileSetSourceKind,
	lookupSetSourceKind,
	externalSourceKind,
	kafkaSourceKind,
	queueSourceKind,
	restSourceKind,
	rowGeneratorKind,
	fileTargetKind,
	complexFlatTargetKind,
	databaseTargetKind,
	datasetTargetKind,
	fileSetTargetKind,
	lookupSetTargetKind,
	externalTargetKind,
	kafkaTargetKind,
	queueTargetKind,
	restTargetKind,
	aggregatorKind,
	assertKind,
	changeApplyKind,
	changeCaptureKind,
	checksumKind,
	columnExportKind,
	columnGeneratorKind,
	columnImportKind,
	compareKind,
	containerKind,
	copyKind,
	differenceKind,
	filterKind,
	funnelKind,
	headKind,
	joinKind,
	lookupKind,
	mergeKind,
	modifyKind,
	peekKind,
	pivotKind,
	removeDuplicatesKind,
	restCallKind,
	sampleKind,
	scdKind,
	sortKind,
	surrogateKeyKind,
	switchKind,
	tailKind,
	transformerKind,
	unpivotKind,
}
