// Package hdfsfake stands in for HDFS: a namenode and a datanode in memory, on one port, that answer the calls which the client library makes.
// It is written from that library's source. So it tests Partita's use of the library, and shows nothing of a real cluster.
package hdfsfake

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"sync"
	"testing"
)

const blockBytes = 1 << 20

// Cluster is one.
type Cluster struct {
	URL string

	mu     sync.Mutex
	nodes  map[string]*node
	blocks [][]byte // by id
	clock  int      // gives ids and times
}

// Start returns one that lasts as long as a test.
func Start(t testing.TB) *Cluster {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	c := &Cluster{URL: "hdfs://etl@" + listener.Addr().String(), nodes: map[string]*node{"/": {folder: true}}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_ = c.serve(conn, bufio.NewReader(conn)) // it ends when the client hangs up
				_ = conn.Close()
			}()
		}
	}()
	return c
}

func (c *Cluster) serve(conn net.Conn, from *bufio.Reader) error {
	const writeBlock, readBlock = 0x50, 0x51
	switch start, err := readBytes(from, 3); {
	case err != nil:
		return err
	case start[2] == writeBlock:
		return c.receiveBlock(conn, from)
	case start[2] == readBlock:
		return c.sendBlock(conn, from)
	}
	_, err := from.Discard(4) // the rest of "hrpc", a version, a class and a kind of login
	for first := true; err == nil; first = false {
		var call []byte
		if call, err = readBytes(from, 4); err == nil {
			call, err = readBytes(from, int(binary.BigEndian.Uint32(call)))
		}
		if err == nil && !first { // that one only says who calls
			err = c.answer(conn, bufio.NewReader(bytes.NewReader(call)))
		}
	}
	return err
}

func (c *Cluster) sendBlock(conn net.Conn, from *bufio.Reader) error {
	request, err := readMessage(from, "hdfs.OpReadBlock")
	if err != nil {
		return err
	}
	c.mu.Lock()
	block := c.blocks[request.field("header", "baseHeader", "block", "blockId").Uint()]
	c.mu.Unlock()
	offset := int(request.field("offset").Uint())
	err = writeMessage(conn, newMessage("hdfs.BlockOpResponse",
		fmt.Sprintf("status: SUCCESS readOpChecksumInfo { checksum { type: CHECKSUM_NULL bytesPerChecksum: 512 } chunkOffset: %d }", offset)))
	for n := -1; err == nil && n != 0; offset += n {
		n = min(len(block)-offset, 64<<10)
		err = writePacket(conn, offset, block[offset:offset+n])
	}
	return err
}

func (c *Cluster) receiveBlock(conn net.Conn, from *bufio.Reader) error {
	request, err := readMessage(from, "hdfs.OpWriteBlock")
	if err == nil {
		err = writeMessage(conn, newMessage("hdfs.BlockOpResponse", "status: SUCCESS"))
	}
	for id := request.field("header", "baseHeader", "block", "blockId").Uint(); err == nil; {
		header, data, failure := readPacket(from)
		if failure != nil {
			return failure
		}
		c.mu.Lock()
		c.blocks[id] = append(c.blocks[id], data...)
		c.mu.Unlock()
		err = writeMessage(conn, newMessage("hdfs.PipelineAck", fmt.Sprintf("seqno: %d reply: SUCCESS", header.field("seqno").Int())))
	}
	return err
}
