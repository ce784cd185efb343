package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/odbc"
)

// product is a kind of database behind an ODBC driver.
type product struct {
	grammar
	name string
	dbms string // how the driver's name for it starts

	// How to connect.
	driver   string                                // the name under which its driver is usually installed
	locate   func(*odbcAddress) ([]setting, error) // the keywords for a URL's host, port and database
	required func(Endpoint) []setting              // without which values or rows would be lost
	encoding odbc.Encoding                         // if not UTF-16
	session  func(e Endpoint, dbms string) []Statement

	// Its names and statements.
	quote            string // if not a double quote
	longestName      int    // in characters, or in bytes if byteNames is set; 0 if the database itself refuses one that is too long
	byteNames        bool
	insert           string      // if more than INSERT
	reading          []Statement // run before a transaction that only reads
	checkDeferred    []Statement
	reserve          func(context.Context, *odbcConn, Name) error
	choosesIsolation bool
	// groupsRows is set where the driver runs a statement for each row of an array, so that longer ones are faster.
	groupsRows bool
	// pages is set where the driver holds a whole result in memory, so that a reader declares a cursor.
	pages bool
	// survivesErrors is set where a query of a missing table leaves the transaction as it was.
	survivesErrors bool
	// viewsByStatement is set where each statement has its own view of the data, even in a transaction.
	viewsByStatement bool

	// Its values.
	untyped          bool      // a column's declared type does not bind its values
	text             odbc.Type // of a bound string, if not Varchar
	endsAtZero       bool      // the driver cuts text at a zero byte
	needsZoneMinutes bool
	// refine corrects what a column's ODBC type says that it keeps.
	refine func(*Column, odbc.Column)

	// Its errors, besides those that the standard defines.
	refusals, passing, missing codes
}

// codes tells some errors, by the start of their SQLSTATE, the database's own number, or a part of their message.
type codes struct {
	states  []string
	numbers []int
	phrases []string
}

func (c codes) hasState(state string) bool {
	return slices.ContainsFunc(c.states, func(start string) bool { return strings.HasPrefix(state, start) })
}

func (c codes) has(d odbc.Diagnostic) bool {
	return c.hasState(d.State) || slices.Contains(c.numbers, max(d.Native, -d.Native)) ||
		slices.ContainsFunc(c.phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(d.Message), phrase) })
}

var (
	// Bad data, a constraint, a view's check option, and a value that was cut.
	odbcRefusals = codes{states: []string{"22", "23", "44", "01004", "01S07"}}
	// A lost connection, a deadlock or failed serialization, and a timeout.
	odbcPassing = codes{states: []string{"08001", "08003", "08006", "08007", "08S01", "40001", "40003", "HYT"}}
	odbcMissing = codes{states: []string{"42S02", "42P01", "S0002"}}
)

// classify makes a driver's error a refusal only if all that it says is of that kind.
func (p *product) classify(err error) error {
	failure, fromDriver := errors.AsType[*odbc.Error](err)
	if !fromDriver {
		return err
	}
	passes := func(d odbc.Diagnostic) bool { return odbcPassing.has(d) || p.passing.has(d) }
	other := func(d odbc.Diagnostic) bool { return !odbcRefusals.has(d) && !p.refusals.has(d) }
	switch {
	case slices.ContainsFunc(failure.Diagnostics, passes):
		return fault.Temporary(errors.New(failure.Error()))
	case slices.ContainsFunc(failure.Diagnostics, other):
		return errors.New(failure.Error())
	}
	return &Refusal{Reason: Refused, Message: failure.Error(), Near: failure.Row}
}

func (p *product) isMissingTable(err error) bool {
	failure, fromDriver := errors.AsType[*odbc.Error](err)
	return fromDriver && (odbcMissing.has(failure.Diagnostics[0]) || p.missing.has(failure.Diagnostics[0]))
}

func (p *product) checkNames(s Statement) error {
	unit, length := "characters", utf8.RuneCountInString
	if p.byteNames {
		unit, length = "bytes", func(name string) int { return len(name) }
	}
	for _, part := range s {
		if i := slices.IndexFunc(part.Name, func(name string) bool { return length(name) > p.longestName }); i >= 0 && p.longestName > 0 {
			return fmt.Errorf("the name %s is over %d %s, the most that %s keeps", part.Name[i], p.longestName, unit, p.name)
		}
	}
	return nil
}

// statements returns some that have no names or values.
func statements(texts ...string) (all []Statement) {
	for _, text := range texts {
		all = append(all, Statement{{Text: text}})
	}
	return all
}
