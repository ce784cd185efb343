package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// kerberos logs in with a keytab or a password or, with neither, takes the tickets that kinit has left.
func (d *dialing) kerberos() (*client.Client, error) {
	settings, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	name, realm, _ := strings.Cut(d.User, "@")
	realm = cmp.Or(realm, settings.LibDefaults.DefaultRealm)
	withoutFAST := client.DisablePAFXFAST(true) // Active Directory does not answer it as the library expects
	var c *client.Client
	switch {
	case d.options.Has("keytab"):
		keys, err := keytab.Load(d.fileOption("keytab"))
		if _, unopened := errors.AsType[*fs.PathError](err); unopened {
			return nil, err
		} else if err != nil { // the library would show its bytes
			return nil, fmt.Errorf("%s is not a keytab", d.options.Get("keytab"))
		}
		c = client.NewWithKeytab(name, realm, keys, settings, withoutFAST)
	case d.Password != "":
		password, err := d.vault.Read(d.Password)
		if err != nil {
			return nil, err
		}
		c = client.NewWithPassword(name, realm, password, settings, withoutFAST)
	default:
		tickets, err := credentials.LoadCCache(strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid())), "FILE:"))
		if err != nil {
			return nil, err
		}
		return client.NewFromCCache(tickets, settings, withoutFAST)
	}
	return c, c.Login()
}
