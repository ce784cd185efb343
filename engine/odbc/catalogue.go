package odbc

import (
	"context"
	"strconv"
	"unsafe"
)

// TypeInfo is a type that a database has.
type TypeInfo struct {
	Name     string
	Type     Type
	Size     int // its greatest
	Unsigned bool
}

// eachListed calls f for each row that a function of the catalogue gives.
func (c *Conn) eachListed(ctx context.Context, list func(statement uintptr) outcome, f func(values [][]byte)) error {
	s, err := c.newStatement(ctx)
	if err != nil {
		return err
	}
	rows, err := s.rows(s.check(list(s.id)))
	if err != nil {
		return err
	}
	for values := rows.Next(); values != nil; values = rows.Next() {
		f(values)
	}
	return rows.Close()
}

// Types returns them in the order of their numbers, and the closest to each number first.
func (c *Conn) Types(ctx context.Context) (types []TypeInfo, _ error) {
	const name, number, size, unsigned = 0, 1, 2, 9
	err := c.eachListed(ctx, func(statement uintptr) outcome { return c.getTypeInfo.call(statement, 0) }, func(values [][]byte) {
		t, _ := strconv.Atoi(string(values[number])) // a null is no type, and no size
		most, _ := strconv.Atoi(string(values[size]))
		types = append(types, TypeInfo{string(values[name]), Type(t), most, string(values[unsigned]) == "1"})
	})
	return types, err
}

// HasTable reports whether the catalogue lists a name, which may have a schema's and a database's before it. It cannot fail a transaction.
func (c *Conn) HasTable(ctx context.Context, name []string) (found bool, _ error) {
	var texts [3]*byte
	var units [3]uintptr
	given := texts[len(texts)-len(name):]
	for i, part := range name {
		text, n := c.text.argument(part)
		given[i], units[len(texts)-len(name)+i] = &text[0], n
	}
	err := c.eachListed(ctx, func(statement uintptr) outcome {
		return c.text.pick(c.tables).call(statement, uintptr(unsafe.Pointer(texts[0])), units[0], uintptr(unsafe.Pointer(texts[1])), units[1],
			uintptr(unsafe.Pointer(texts[2])), units[2], 0, 0)
	}, func(values [][]byte) { // each name is taken as a pattern
		found = found || string(values[2]) == name[len(name)-1]
	})
	return found, err
}
