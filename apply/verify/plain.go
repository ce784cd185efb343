package verify

import (
	"errors"
	"io"

	"github.com/partita-etl/partita/engine/tabular"
)

// plain returns the path of a copy of a file's text, decompressed and in UTF-8.
func (o *Oracle) plain(file *tabular.File, packing tabular.Packing) (string, error) {
	in, err := file.OpenText(packing)
	if err != nil {
		return "", err
	}
	out, err := o.newFile()
	if err != nil {
		return "", errors.Join(err, in.Close())
	}
	_, err = io.Copy(out, in)
	return out.Name(), errors.Join(err, in.Close(), out.Close())
}
