package vector

func gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Take makes v the given rows of src. Text stays in src's data.
func (v *Vector) Take(src *Vector, rows []int32) {
	v.Reset(len(rows))
	v.Data = src.Data
	gather(v.Words, src.Words, rows)
	if src.IsWide() {
		v.High = Resize(v.High, len(rows))
		gather(v.High, src.High, rows)
	}
	if src.HasNulls() {
		v.Nulls = Resize(v.Nulls, len(rows))
		gather(v.Nulls, src.Nulls, rows)
	}
}

// TakeOrNull is Take where a negative row gives null.
func (v *Vector) TakeOrNull(src *Vector, rows []int32) {
	v.Reset(len(rows))
	if src.Len() == 0 {
		clear(v.Words)
	} else {
		v.Data = src.Data
		for i, row := range rows {
			v.Words[i] = src.Words[max(row, 0)]
		}
	}
	if src.IsWide() {
		v.High = Resize(v.High, len(rows))
		for i, row := range rows {
			v.High[i] = src.High[max(row, 0)]
		}
	}
	for i, row := range rows {
		if row < 0 || src.IsNull(int(row)) {
			v.NullMarks()[i] = true
		}
	}
}

// Share makes v equal to src. Text stays in src's data.
func (v *Vector) Share(src *Vector) {
	v.Words = append(v.Words[:0], src.Words...)
	v.High = append(v.High[:0], src.High...)
	v.Nulls = append(v.Nulls[:0], src.Nulls...)
	v.Data = src.Data
}

// Append adds a copy of every row of src, text included, so that src may be reused.
func (v *Vector) Append(src *Vector) {
	start := v.Grow(src.Len())
	copy(v.Words[start:], src.Words)
	v.appendExtras(start, src.High, src.Nulls)
	if v.Class == Text {
		v.pack(v.Spans()[start:], src.Data)
	}
}

// Grow adds n rows whose words are yet to be set, and returns the first.
func (v *Vector) Grow(n int) int {
	start := v.Len()
	v.Words = Extend(v.Words, n)
	return start
}

// appendExtras adds the upper halves and null marks, if any, of the words from start on.
func (v *Vector) appendExtras(start int, high []int64, nulls []bool) {
	n := v.Len() - start
	switch {
	case len(high) > 0:
		for _, w := range v.Words[len(v.High):start] {
			v.High = append(v.High, w>>63)
		}
		v.High = append(v.High, high...)
	case v.IsWide():
		for _, w := range v.Words[start:] {
			v.High = append(v.High, w>>63)
		}
	}
	if len(nulls) > 0 || v.HasNulls() {
		had := len(v.Nulls)
		v.Nulls = Extend(v.Nulls, start+n-had)
		clear(v.Nulls[had:])
		copy(v.Nulls[start:], nulls)
	}
}

// CopyRow replaces a row of a vector that owns its data with a row of src.
func (v *Vector) CopyRow(row int, src *Vector, srcRow int) {
	if null := src.IsNull(srcRow); null || v.HasNulls() {
		v.NullMarks()[row] = null
	}
	if v.Class == Text {
		v.SetText(row, src.Text(srcRow))
	} else {
		v.SetInt128(row, src.Int128(srcRow))
	}
}

// Blend makes v the rows of yes where choice is 1 and of no where it is 0.
func (v *Vector) Blend(choice []int64, yes, no *Vector) {
	v.Reset(len(choice))
	words, yesWords, noWords := v.Words, yes.Words[:len(choice)], no.Words[:len(choice)]
	for i, c := range choice {
		words[i] = yesWords[i]&-c | noWords[i]&(c-1)
	}
	if yes.IsWide() || no.IsWide() {
		v.High = Resize(v.High, len(choice))
		for i, c := range choice {
			v.High[i] = yes.Int128(i).Hi&-c | no.Int128(i).Hi&(c-1)
		}
	}
	if yes.HasNulls() || no.HasNulls() {
		nulls := v.NullMarks()
		for i, c := range choice {
			nulls[i] = Bit(yes.IsNull(i))&c|Bit(no.IsNull(i))&^c != 0
		}
	}
	if v.Class == Text {
		at := v.Reserve(v.TextBytes())
		to, from, spans := BytesOf(v.Data), [2]Bytes{BytesOf(no.Data), BytesOf(yes.Data)}, v.Spans()
		for i, s := range spans {
			spans[i] = SpanOf(at, s.Len())
			at = to.Copy(at, from[choice[i]&1], s)
		}
	}
}

// Select returns, in dst's storage, the rows whose mark equals want.
func Select[T comparable](dst []int32, marks []T, want T) []int32 {
	dst = Resize(dst, len(marks))
	n := 0
	for i, mark := range marks {
		dst[n] = int32(i)
		n += int(Bit(mark == want))
	}
	return dst[:n]
}

// Sequence returns, in dst's storage, the n rows from first on.
func Sequence(dst []int32, first, n int) []int32 {
	dst = Resize(dst, n)
	for i := range dst {
		dst[i] = int32(first + i)
	}
	return dst
}
