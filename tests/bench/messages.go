package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

const (
	topicRows  = 1_000_000
	queueRows  = 20_000 // as in queue_read
	benchQueue = "bench_orders"
)

// system is a broker with one topic or queue, whose jobs are NAME_write and NAME_read.
type system struct {
	name, url   string
	jobs        string // in place of its name
	rows        int
	empty       func() error
	write, read command // of its own client, from orders.csv and to duckdb/out.csv; optional
	consumes    bool    // so it is filled for each read
}

// messages times topics beside kcat, on a fake cluster, and queues beside RabbitMQ's client of AMQP 0-9-1 and a plain one of AMQP 1.0.
func (b *bench) messages() error {
	if os.Getenv("PARTITA_TEST_AMQP") == "" {
		return errors.New("this suite needs RabbitMQ, and kcat on the PATH; run it through .ci/servers")
	}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(4, "orders"))
	if err != nil {
		return err
	}
	defer cluster.Close()
	registry := srfake.New()
	defer registry.Close()
	dir, address := filepath.Join(b.dir, ".messages"), cluster.ListenAddrs()[0]
	project, err := suite.ReadFile("messages/partita.hcl")
	err = errors.Join(err, write(filepath.Join(dir, "partita.hcl"), project), write(filepath.Join(dir, "duckdb", "out.csv"), nil), os.Setenv("PARTITA_BENCH_REGISTRY", registry.URL()))
	newTopic := func() error { return errors.Join(cluster.DeleteTopic("orders"), cluster.CreateTopic("orders", 4, nil)) }
	kcat := command{"sh", "-c", `exec kcat -q -t orders -b "$@" >duckdb/out.csv`, "kcat", address}
	heading("Job", "Rows", "Partita s", "Own client s", "Partita's rate / its")
	for _, s := range []system{
		{name: "kafka", url: "kafka://" + address, rows: topicRows, empty: newTopic,
			write: kcat.with("-P", "-z", "snappy", "-X", "transactional.id=kcat", "-l", "orders.csv"), read: kcat.with("-C", "-o", "beginning", "-c", fmt.Sprint(topicRows), "-X", "queued.min.messages=10000000", "-X", "queued.max.messages.kbytes=1000000")},
		{name: "kafka_avro", url: "kafka://" + address, rows: topicRows, empty: newTopic},
		{name: "queue", url: os.Getenv("PARTITA_TEST_AMQP"), rows: queueRows, empty: func() error { return rabbit("declare") },
			write: b.duckDB.with("rabbit", "publish"), read: b.duckDB.with("rabbit", "consume"), consumes: true},
		{name: "queue_amqp1", jobs: "queue", url: os.Getenv("PARTITA_TEST_AMQP"), rows: queueRows, empty: func() error { return rabbit("declare") },
			write: b.duckDB.with("amqp1", "publish"), read: b.duckDB.with("amqp1", "consume"), consumes: true},
	} {
		if err == nil && len(b.chosen([]string{s.name})) > 0 {
			err = b.timeSystem(dir, s)
		}
	}
	return err
}

func (b *bench) timeSystem(dir string, s system) error {
	want, err := b.firstOrders(filepath.Join(dir, "orders.csv"), s.rows)
	if err = errors.Join(err, os.Setenv("PARTITA_BENCH_BROKER", s.url)); err != nil {
		return err
	}
	jobs := cmp.Or(s.jobs, s.name)
	writing, reading := b.apply(jobs+"_write"), b.apply(jobs+"_read")
	b.beforeEach = s.empty
	if err := b.timeBeside(dir, s.name+"_write", s.rows, nil, writing, s.write); err != nil {
		return err
	}
	// Both read what Partita has written, so that checks its writing too.
	fill := func() error {
		err := s.empty()
		if err == nil {
			_, err = writing.run(dir)
		}
		return err
	}
	if b.beforeEach = nil; s.consumes {
		b.beforeEach = fill
	} else if err := fill(); err != nil {
		return err
	}
	return b.timeBeside(dir, s.name+"_read", s.rows, func() error {
		err := hasRows(filepath.Join(dir, "partita", "out.csv"), want)
		if s.read != nil {
			err = errors.Join(err, hasRows(filepath.Join(dir, "duckdb", "out.csv"), want))
		}
		return err
	}, reading, s.read)
}

func (b *bench) timeBeside(dir, job string, rows int, check func() error, own, peer command) error {
	commands, beside := []command{own}, " | "
	if peer != nil {
		commands = append(commands, peer)
	}
	t, err := b.takeTurns(dir, check, commands...)
	if err != nil {
		return err
	} else if peer != nil {
		beside = fmt.Sprintf("%.2f | %.2fx", t[1].seconds, t[1].seconds/t[0].seconds)
	}
	fmt.Printf("| %s | %d | %.2f | %s |\n", job, rows, t[0].seconds, beside)
	return nil
}

// firstOrders writes some, and returns their digest.
func (b *bench) firstOrders(path string, rows int) (uint64, error) {
	all, err := os.ReadFile(filepath.Join(b.dir, "data", "orders.csv"))
	if err != nil {
		return 0, err
	}
	orders := bytes.SplitAfterN(all, []byte("\n"), rows+2)
	if len(orders) < rows+2 {
		return 0, fmt.Errorf("this suite needs %d orders; use a scale of 1", rows)
	}
	some := bytes.Join(orders[1:rows+1], nil)
	digest, err := digestRows(some)
	return digest, errors.Join(err, write(path, some))
}

// digestRows is the same in any order.
func digestRows(text []byte) (sum uint64, _ error) {
	for reader := csv.NewReader(bytes.NewReader(text)); ; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return sum, nil
		} else if err != nil {
			return 0, err
		}
		sum += uint64(crc32.ChecksumIEEE([]byte(strings.Join(row, "\x00"))))
	}
}

func hasRows(path string, want uint64) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if got, err := digestRows(text); err != nil || got != want {
		return cmp.Or(err, fmt.Errorf("%s does not have the rows that were sent", path))
	}
	return nil
}

func rabbitURL() (string, error) {
	address, err := url.Parse(os.Getenv("PARTITA_TEST_AMQP"))
	if err != nil {
		return "", err
	}
	address.User = url.UserPassword(address.User.Username(), os.Getenv("PARTITA_TEST_PASSWORD"))
	return address.String(), nil
}

// rabbit does one thing to the queue with RabbitMQ's own client, as safely as Partita: durable, confirmed, and acknowledged once the file is synced.
func rabbit(action string) error {
	address, err := rabbitURL()
	if err != nil {
		return err
	}
	conn, err := amqp.Dial(address)
	if err != nil {
		return err
	}
	channel, err := conn.Channel()
	switch {
	case err != nil:
	case action == "publish":
		err = publishOrders(channel)
	case action == "consume":
		err = consumeOrders(channel)
	default:
		if _, err = channel.QueueDelete(benchQueue, false, false, false); err == nil {
			_, err = channel.QueueDeclare(benchQueue, true, false, false, false, nil)
		}
	}
	return errors.Join(err, conn.Close())
}

func publishOrders(channel *amqp.Channel) error {
	orders, err := os.ReadFile("orders.csv")
	if err = cmp.Or(err, channel.Confirm(false)); err != nil {
		return err
	}
	var answers []*amqp.DeferredConfirmation
	for line := range bytes.Lines(orders) {
		m := amqp.Publishing{DeliveryMode: amqp.Persistent, MessageId: fmt.Sprintf("%034d", len(answers)), Body: line[:len(line)-1]}
		answer, err := channel.PublishWithDeferredConfirm("", benchQueue, true, false, m)
		if answers = append(answers, answer); err != nil {
			return err
		}
	}
	for _, answer := range answers {
		if !answer.Wait() {
			return errors.New("a message was refused")
		}
	}
	return nil
}

func consumeOrders(channel *amqp.Channel) error {
	deliveries, err := channel.Consume(benchQueue, "", false, false, false, false, nil)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join("duckdb", "out.csv"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	var last amqp.Delivery
	for range queueRows {
		last = <-deliveries
		_, _ = out.Write(append(last.Body, '\n')) // Flush reports it
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close(), last.Ack(true), channel.Close())
}
