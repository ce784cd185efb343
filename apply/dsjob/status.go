// Package dsjob shows projects and runs in the terms of DataStage's dsjob command.
package dsjob

import (
	"fmt"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/plan/sequence"
)

// Status is a job's, by DataStage's numbers.
type Status int

// The statuses that a job can have here.
const (
	Running          Status = 0
	OK               Status = 1
	Warned           Status = 2
	Failed           Status = 3
	Validated        Status = 11
	ValidatedWarned  Status = 12
	ValidationFailed Status = 13
	Reset            Status = 21
	Crashed          Status = 96
	Stopped          Status = 97
	NotRunning       Status = 99
)

// Aborted reports whether a run ended without finishing.
func (s Status) Aborted() bool { return s == Failed || s == Crashed || s == Stopped }

var runStatuses = map[ledger.Status]Status{
	ledger.Running: Running, ledger.Succeeded: OK, ledger.Failed: Failed, ledger.Stopped: Stopped, ledger.Interrupted: Crashed, ledger.Reset: Reset,
}

var stepStatuses = map[sequence.Status]Status{sequence.OK: OK, sequence.Warning: Warned, sequence.Failed: Failed}

// Code is why a command failed, by the numbers of DataStage's API.
type Code int

// The codes.
const (
	BadState     Code = -2
	BadParameter Code = -3
	BadValue     Code = -4
	BadStage     Code = -7
	BadLink      Code = -9
	General      Code = -99
	BadProject   Code = -1002
	OpenFailed   Code = -1004
	NotAvailable Code = -1007
	BadUsage     Code = -9999
)

var codeNames = map[Code]string{
	BadState: "BADSTATE", BadParameter: "BADPARAM", BadValue: "BADVALUE", BadStage: "BADSTAGE", BadLink: "BADLINK", General: "REPERROR",
	BadProject: "BADPROJECT", OpenFailed: "OPENFAIL", NotAvailable: "NOT_AVAILABLE", BadUsage: "DSJOB_ERROR",
}

func (c Code) String() string { return fmt.Sprintf("%d DSJE_%s", int(c), codeNames[c]) }

// Error is a command that failed, as opposed to a job that did.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error with the code.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{c, fmt.Sprintf(format, args...)}
}
