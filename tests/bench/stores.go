package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
)

// storePeer is a store's connection block, and the commands with which its own client moves the same bytes.
type storePeer struct {
	name, client     string
	connection       string
	upload, download command
}

func rclonePeer(name, variable string) (storePeer, error) {
	address, err := url.Parse(os.Getenv(variable))
	if err != nil {
		return storePeer{}, err
	}
	rclone := command{"rclone", "copyto", "--config=", "--no-check-dest", "--s3-no-check-bucket", "--s3-provider=SeaweedFS",
		"--s3-endpoint", address.Query().Get("endpoint"), "--s3-access-key-id", address.User.Username()}
	if authority := address.Query().Get("ca_file"); authority != "" {
		rclone = rclone.with("--ca-cert", authority)
	}
	bucket := ":s3:" + address.Host
	return storePeer{
		name, "rclone", fmt.Sprintf("url = %q\npassword = secret(\"env:PARTITA_TEST_PASSWORD\")", address),
		rclone.with("../data/orders.csv", bucket+"/bench_peer.csv"), rclone.with(bucket+"/bench_partita.csv", "duckdb/orders.csv"),
	}, os.Setenv("RCLONE_S3_SECRET_ACCESS_KEY", os.Getenv("PARTITA_TEST_PASSWORD"))
}

// sftpPeer syncs what it writes, as Partita does.
func sftpPeer(dir string) (storePeer, error) {
	address, err := url.Parse(os.Getenv("PARTITA_TEST_SFTP"))
	hostKey, keyErr := os.ReadFile(os.Getenv("PARTITA_TEST_SFTP_HOST_KEYS") + "ed25519.pub")
	if err = cmp.Or(err, keyErr); err != nil {
		return storePeer{}, err
	}
	key := os.Getenv("PARTITA_TEST_SFTP_KEY")
	sftp := command{os.Getenv("PARTITA_TEST_SFTP_CLIENT"), "-F", "none", "-o", "UserKnownHostsFile=known_hosts", "-o", "IdentitiesOnly=yes", "-i", key, "-P", address.Port(), "-f", "-b"}
	server := address.User.Username() + "@" + address.Hostname()
	err = errors.Join(
		write(filepath.Join(dir, "known_hosts"), fmt.Appendf(nil, "[%s]:%s %s", address.Hostname(), address.Port(), hostKey)),
		write(filepath.Join(dir, "put"), []byte("put ../data/orders.csv bench_peer.csv\n")),
		write(filepath.Join(dir, "get"), []byte("get bench_partita.csv duckdb/orders.csv\n")),
	)
	return storePeer{"sftp", "sftp", fmt.Sprintf("url = %q\nprivate_key = secret(%q)", address, "file:"+key), sftp.with("put", server), sftp.with("get", server)}, err
}

// stores times a job that parses and writes each row beside a client that only copies the file. rclone must be in the PATH.
func (b *bench) stores() error {
	if os.Getenv("PARTITA_TEST_S3") == "" || os.Getenv("PARTITA_TEST_SFTP") == "" {
		return errors.New("this suite needs S3 and SFTP; run it through .ci/servers")
	}
	dir := filepath.Join(b.dir, ".stores")
	project, err := suite.ReadFile("databases/partita.hcl")
	jobs, jobsErr := suite.ReadFile("stores/jobs.hcl")
	plain, plainErr := rclonePeer("s3", "PARTITA_TEST_S3")
	secure, secureErr := rclonePeer("s3_tls", "PARTITA_TEST_S3_TLS")
	sftp, sftpErr := sftpPeer(dir)
	want, wantErr := digestOf(filepath.Join(b.dir, "data", "orders.csv"))
	err = errors.Join(err, jobsErr, plainErr, secureErr, sftpErr, wantErr,
		write(filepath.Join(dir, "partita.hcl"), slices.Concat(project, jobs)), write(filepath.Join(dir, "duckdb", "orders.csv"), nil))
	heading("Job", "Partita s", "Client", "s", "Of its rate", "Partita MiB")
	for _, peer := range []storePeer{plain, secure, sftp} {
		if err == nil && len(b.chosen([]string{peer.name})) > 0 {
			err = b.store(dir, peer, want)
		}
	}
	return err
}

// store checks the upload by what both programs then download.
func (b *bench) store(dir string, peer storePeer, want digest) error {
	if err := write(filepath.Join(dir, "connection.hcl"), []byte("connection \"store\" {\n"+peer.connection+"\n}\n")); err != nil {
		return err
	}
	up, err := b.takeTurns(dir, nil, b.apply("upload"), peer.upload)
	if err != nil {
		return err
	}
	down, err := b.takeTurns(dir, func() error {
		for _, folder := range []string{"partita", "duckdb"} {
			if got, err := digestOf(filepath.Join(dir, folder, "orders.csv")); err != nil || got != want {
				return cmp.Or(err, fmt.Errorf("%s: %s/orders.csv does not have the rows that were uploaded", peer.name, folder))
			}
		}
		return nil
	}, b.apply("download"), peer.download)
	if err != nil {
		return err
	}
	for i, t := range [][]timing{up, down} {
		job := peer.name + [...]string{" upload", " download"}[i]
		fmt.Printf("| %s | %.2f | %s | %.2f | %.2fx | %d |\n", job, t[0].seconds, peer.client, t[1].seconds, t[1].seconds/t[0].seconds, t[0].peak)
	}
	return nil
}
