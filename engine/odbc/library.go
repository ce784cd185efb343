// Package odbc calls an ODBC driver manager, which it loads when the first connection is made. It knows no SQL.
//
// Rows are fetched and sent in arrays, and no value is ever cut to fit a buffer.
package odbc

import (
	"fmt"
	"os"
	"sync"
	"unsafe"
)

// LibraryVariable may hold the path of the driver manager.
const LibraryVariable = "PARTITA_ODBC_LIBRARY"

// function is the address of one in the driver manager.
type function uintptr

// textFunction takes or gives text, and so comes in two forms.
type textFunction struct{ narrow, wide function }

type library struct {
	manager     uintptr
	environment handle

	allocHandle, freeHandle, setEnvAttr, disconnect, endTran, freeStmt, cancel                 function
	execute, moreResults, rowCount, numResultCols, bindParameter, bindCol, fetch, getData      function
	setPos, setConnectAttr, setStmtAttr, getStmtAttr, getTypeInfo                              function
	driverConnect, getInfo, getDiagRec, prepare, execDirect, tables, describeCol, colAttribute textFunction
}

var loaded = sync.OnceValues(func() (*library, error) { return load(os.Getenv(LibraryVariable)) })

func load(path string) (_ *library, err error) {
	manager, err := openLibrary(path)
	if err != nil {
		return nil, err
	}
	one := func(name string) function {
		address, missing := find(manager, "SQL"+name)
		if missing != nil {
			err = fmt.Errorf("this is not an ODBC driver manager: %w", missing)
		}
		return function(address)
	}
	both := func(name string) textFunction { return textFunction{one(name), one(name + "W")} }
	l := &library{
		manager:     manager,
		allocHandle: one("AllocHandle"), freeHandle: one("FreeHandle"), setEnvAttr: one("SetEnvAttr"), disconnect: one("Disconnect"),
		endTran: one("EndTran"), freeStmt: one("FreeStmt"), cancel: one("Cancel"), execute: one("Execute"), moreResults: one("MoreResults"),
		rowCount: one("RowCount"), numResultCols: one("NumResultCols"), bindParameter: one("BindParameter"), bindCol: one("BindCol"),
		fetch: one("Fetch"), getData: one("GetData"), setPos: one("SetPos"), getTypeInfo: one("GetTypeInfoW"),
		setConnectAttr: one("SetConnectAttrW"), setStmtAttr: one("SetStmtAttrW"), getStmtAttr: one("GetStmtAttrW"),
		driverConnect: both("DriverConnect"), getInfo: both("GetInfo"), getDiagRec: both("GetDiagRec"),
		prepare: both("Prepare"), execDirect: both("ExecDirect"), tables: both("Tables"), describeCol: both("DescribeCol"), colAttribute: both("ColAttribute"),
	}
	if err != nil {
		return nil, err
	}
	l.environment.kind = environmentHandle
	if l.allocHandle.call(environmentHandle, 0, uintptr(unsafe.Pointer(&l.environment.id))).failed() ||
		l.setEnvAttr.call(l.environment.id, attrVersion, version3, 0).failed() {
		return nil, errNoEnvironment
	}
	return l, nil
}

type handle struct{ kind, id uintptr }

// outcome is what every function returns.
type outcome int16

const (
	success         outcome = 0
	successWithInfo outcome = 1
	noData          outcome = 100
)

func (o outcome) failed() bool { return o != success && o != successWithInfo && o != noData }

// signed passes a negative number.
func signed[T ~int | ~int16](n T) uintptr { return uintptr(n) }
