package parquet

import (
	"errors"
	"reflect"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxListItems = 1 << 20
	maxNesting   = 16
)

var (
	compact     thrift.CompactProtocol
	errMetadata = errors.New("the metadata has an impossible shape")
)

// unmarshal reads one structure from the start of data, and returns its size. Its texts point into data.
func unmarshal[T any](data []byte, into *T) (int, error) {
	r := &waryReader{bytesReader: compact.NewReaderFromBytes(data).(bytesReader), data: data}
	err := thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

func marshal[T any](structure *T) ([]byte, error) { return thrift.Marshal(&compact, structure) }

type bytesReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}

// waryReader refuses the sizes and depths that the library would allocate or recurse for unchecked.
type waryReader struct {
	bytesReader
	data    []byte
	unended []int32 // how many structures are yet to end, at each depth
}

func (r *waryReader) enter(structures int32) error {
	if r.unended = append(r.unended, structures); len(r.unended) > maxNesting {
		return errMetadata
	}
	return nil
}

func (r *waryReader) ReadField() (thrift.Field, error) {
	field, err := r.bytesReader.ReadField()
	switch last := len(r.unended) - 1; {
	case err != nil:
	case field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errMetadata
	case field.Type == thrift.STRUCT:
		err = r.enter(1)
	case field.Type == thrift.STOP && last >= 0:
		if r.unended[last]--; r.unended[last] == 0 {
			r.unended = r.unended[:last]
		}
	}
	return field, err
}

func (r *waryReader) ReadList() (thrift.List, error) {
	list, err := r.bytesReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
	case int(list.Size) > min(len(r.data)-r.BytesRead(), maxListItems), list.Type == thrift.LIST, list.Type == thrift.SET, list.Type == thrift.MAP:
		err = errMetadata
	case list.Type == thrift.STRUCT:
		err = r.enter(list.Size)
	}
	return list, err
}

// encoded is a structure left as its bytes: small to hold, and written back with nothing lost.
type encoded []byte

func (encoded) Type() thrift.Type { return thrift.STRUCT }

func (encoded) NullFunc() thrift.NullFunc { return reflect.Value.IsNil }

func (encoded) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Bytes())
		return err
	}
}

func (encoded) DecodeFunc(cache thrift.DecodeFuncCache) thrift.DecodeFunc {
	skip, nothing := thrift.DecodeFuncFor[struct{}](cache), reflect.ValueOf(&struct{}{}).Elem()
	return func(r thrift.Reader, v reflect.Value, flags thrift.Flags) error {
		start := r.BytesRead()
		err := skip(r, nothing, flags)
		v.SetBytes(r.(*waryReader).data[start:r.BytesRead()])
		return err
	}
}
