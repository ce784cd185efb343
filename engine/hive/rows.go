package hive

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"strconv"
	"time"

	"github.com/beltran/gohive/hiveserver"
)

// Rows is the result of a statement. Its values are text, with bytes in hex.
type Rows struct {
	Names []string

	conn      *Conn
	ctx       context.Context
	operation *hiveserver.TOperationHandle
	ended     bool
	err       error

	asked      int // how many rows the next fetch is for
	columns    []textColumn
	row, count int
	values     [][]byte
}

// Run waits until a statement has succeeded. Its rows must be closed.
func (c *Conn) Run(ctx context.Context, statement string) (*Rows, error) {
	started, err := call(ctx, c, c.client.ExecuteStatement, &hiveserver.TExecuteStatementReq{SessionHandle: c.session, Statement: statement, RunAsync: true})
	if err != nil {
		return nil, err
	} else if started.OperationHandle == nil {
		return nil, errMalformed
	}
	r := &Rows{conn: c, ctx: ctx, operation: started.OperationHandle, asked: firstFetch}
	if r.err = r.await(); r.err == nil && r.operation.HasResultSet {
		r.err = r.describe()
	}
	if r.ended = len(r.Names) == 0; r.err != nil {
		return nil, r.Close()
	}
	return r, nil
}

var errMalformed = errors.New("the server's answer is malformed")

func (r *Rows) await() error {
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) { // most servers hold the answer back for a while too
		status, err := call(r.ctx, r.conn, r.conn.client.GetOperationStatus, &hiveserver.TGetOperationStatusReq{OperationHandle: r.operation})
		if err != nil {
			return err
		}
		switch state := status.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			r.operation.HasResultSet = r.operation.HasResultSet || status.GetHasResultSet()
			return nil
		case hiveserver.TOperationState_INITIALIZED_STATE, hiveserver.TOperationState_PENDING_STATE, hiveserver.TOperationState_RUNNING_STATE:
		default:
			return errorOf(status.GetSqlState(), cmp.Or(status.GetErrorMessage(), "the statement ended in "+state.String()))
		}
		select {
		case <-time.After(pause):
		case <-r.ctx.Done():
		}
	}
}

func (r *Rows) describe() error {
	described, err := call(r.ctx, r.conn, r.conn.client.GetResultSetMetadata, &hiveserver.TGetResultSetMetadataReq{OperationHandle: r.operation})
	if err != nil || described.Schema == nil {
		return err
	}
	for _, c := range described.Schema.Columns {
		r.Names = append(r.Names, c.ColumnName)
	}
	r.columns, r.values = make([]textColumn, len(r.Names)), make([][]byte, len(r.Names))
	return nil
}

const firstFetch, mostFetched, fetchBytes = 256, 32768, 4 << 20

// fetch asks until no rows come, since servers say that there are no more when there are.
func (r *Rows) fetch() error {
	fetched, err := call(r.ctx, r.conn, r.conn.client.FetchResults, &hiveserver.TFetchResultsReq{OperationHandle: r.operation, MaxRows: int64(r.asked)})
	if err != nil {
		return err
	}
	if fetched.Results == nil || fetched.Results.BinaryColumns != nil || len(fetched.Results.Rows) > 0 {
		return errors.New("the server does not send rows as plain columns; turn hive.server2.thrift.resultset.serialize.in.tasks off")
	}
	return r.take(fetched.Results.Columns)
}

func (r *Rows) take(columns []*hiveserver.TColumn) error {
	if r.row, r.count = 0, 0; len(columns) != 0 && len(columns) != len(r.columns) {
		return errMalformed
	}
	size := 1
	for i, sent := range columns {
		c := &r.columns[i]
		if !c.fill(sent) || len(c.ends) != len(r.columns[0].ends) {
			return errMalformed
		}
		r.count, size = len(c.ends), size+len(c.text)
	}
	r.ended, r.asked = r.count == 0, max(min(8*r.asked, mostFetched, r.count*fetchBytes/size), 1)
	return nil
}

// Next returns the next row's values, with nil for null, or nil at the end. They last until the next call.
func (r *Rows) Next() [][]byte {
	if r.row == r.count && !r.ended && r.err == nil {
		r.err = r.fetch()
	}
	if r.ended || r.err != nil {
		return nil
	}
	for i := range r.columns {
		r.values[i] = r.columns[i].value(r.row)
	}
	r.row++
	return r.values
}

// Close stops the statement if it is still running, and returns the error, if any, that ended the rows.
func (r *Rows) Close() error {
	if r.operation != nil {
		tidy(r.conn, r.conn.client.CloseOperation, &hiveserver.TCloseOperationReq{OperationHandle: r.operation})
		r.operation, r.ended = nil, true
	}
	return r.err
}

// textColumn is one column of the rows that were fetched.
type textColumn struct {
	text  []byte // after one spare byte, so that no empty value is nil
	ends  []int
	nulls []byte // a bit for each row; zeros at the end may be left out
}

func (c *textColumn) value(row int) []byte {
	if row/8 < len(c.nulls) && c.nulls[row/8]>>(row%8)&1 != 0 {
		return nil
	} else if row == 0 {
		return c.text[1:c.ends[0]]
	}
	return c.text[c.ends[row-1]:c.ends[row]]
}

// fill reports false for a column of no known kind.
func (c *textColumn) fill(sent *hiveserver.TColumn) bool {
	switch {
	case sent.StringVal != nil:
		fill(c, sent.StringVal.Values, sent.StringVal.Nulls, func(dst []byte, v string) []byte { return append(dst, v...) })
	case sent.BinaryVal != nil:
		fill(c, sent.BinaryVal.Values, sent.BinaryVal.Nulls, hex.AppendEncode)
	case sent.BoolVal != nil:
		fill(c, sent.BoolVal.Values, sent.BoolVal.Nulls, strconv.AppendBool)
	case sent.DoubleVal != nil:
		fill(c, sent.DoubleVal.Values, sent.DoubleVal.Nulls, func(dst []byte, v float64) []byte { return strconv.AppendFloat(dst, v, 'f', -1, 64) })
	case sent.ByteVal != nil:
		fill(c, sent.ByteVal.Values, sent.ByteVal.Nulls, appendInt)
	case sent.I16Val != nil:
		fill(c, sent.I16Val.Values, sent.I16Val.Nulls, appendInt)
	case sent.I32Val != nil:
		fill(c, sent.I32Val.Values, sent.I32Val.Nulls, appendInt)
	case sent.I64Val != nil:
		fill(c, sent.I64Val.Values, sent.I64Val.Nulls, appendInt)
	default:
		return false
	}
	return true
}

func fill[T any](c *textColumn, values []T, nulls []byte, format func([]byte, T) []byte) {
	c.text, c.ends, c.nulls = append(c.text[:0], 0), c.ends[:0], nulls
	for _, value := range values {
		c.text = format(c.text, value)
		c.ends = append(c.ends, len(c.text))
	}
}

func appendInt[T int8 | int16 | int32 | int64](dst []byte, n T) []byte {
	return strconv.AppendInt(dst, int64(n), 10)
}
