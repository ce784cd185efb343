package hdfsfake

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
)

type node struct {
	folder      bool
	id, time    int
	permissions uint64
	blocks      []int
	closings    int // the first is told to wait, as if the datanodes had not reported yet
}

// exception is the class of one in Java.
type exception string

const (
	notFound exception = "java.io.FileNotFoundException"
	denied   exception = "org.apache.hadoop.security.AccessControlException"
)

// Forbidden is a part of each path that nobody may touch.
const Forbidden = "forbidden"

func (c *Cluster) answer(conn net.Conn, call *bufio.Reader) error {
	header, err := readMessage(call, "common.RpcRequestHeader")
	named, namedErr := readMessage(call, "common.RequestHeader")
	if err = cmp.Or(err, namedErr); err != nil {
		return err
	}
	method := named.field("methodName").String()
	kind := "hdfs." + strings.ToUpper(method[:1]) + method[1:]
	request, err := readMessage(call, kind+"Request")
	if err != nil {
		return err
	}
	c.mu.Lock()
	text, thrown := c.call(method, request, conn.LocalAddr().(*net.TCPAddr).Port)
	c.mu.Unlock()
	var reply bytes.Buffer
	if id := header.field("callId").Int(); thrown != "" {
		err = writeMessage(&reply, newMessage("common.RpcResponseHeader", fmt.Sprintf(`callId: %d status: ERROR exceptionClassName: %q errorMsg: "refused\n\tat Java"`, id, thrown)))
	} else {
		err = cmp.Or(writeMessage(&reply, newMessage("common.RpcResponseHeader", fmt.Sprintf("callId: %d status: SUCCESS", id))), writeMessage(&reply, newMessage(kind+"Response", text)))
	}
	if err == nil {
		_, err = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(reply.Len())), reply.Bytes()...))
	}
	return err
}

// call returns the text form of a method's answer.
func (c *Cluster) call(method string, request message, port int) (string, exception) {
	switch method {
	case "getServerDefaults":
		return fmt.Sprintf("serverDefaults { blockSize: %d bytesPerChecksum: 512 writePacketSize: 65536 replication: 1 fileBufferSize: 4096 }", blockBytes), ""
	case "renewLease":
		return "", ""
	case "updateBlockForPipeline":
		return "block " + c.located(int(request.field("block", "blockId").Uint()), 0, port), ""
	}
	c.clock++
	name := request.field("src").String()
	switch n := c.nodes[name]; {
	case strings.Contains(name, Forbidden):
		return "", denied
	case method == "mkdirs":
		for ; c.nodes[name] == nil; name = path.Dir(name) {
			c.nodes[name] = &node{folder: true}
		}
		return "result: true", ""
	case method == "create" && c.nodes[path.Dir(name)] != nil:
		c.nodes[name] = &node{id: c.clock, time: c.clock, permissions: request.field("masked", "perm").Uint()}
		return "fs " + c.status("", c.nodes[name]), ""
	case n != nil:
		return c.callOn(name, n, method, request, port), ""
	case method == "getFileInfo":
		return "", ""
	}
	return "", notFound
}

func (c *Cluster) callOn(name string, n *node, method string, request message, port int) (text string) {
	switch method {
	case "getFileInfo":
		return "fs " + c.status("", n)
	case "getListing":
		return c.listing(name, string(request.field("startAfter").Bytes()))
	case "getBlockLocations":
		for i, id := range n.blocks {
			text += "blocks " + c.located(id, i*blockBytes, port)
		}
		return fmt.Sprintf("locations { fileLength: %d underConstruction: false isLastBlockComplete: true %s }", c.size(n), text)
	case "addBlock":
		n.blocks, c.blocks = append(n.blocks, len(c.blocks)), append(c.blocks, nil)
		return "block " + c.located(len(c.blocks)-1, c.size(n), port)
	case "complete":
		n.time, n.closings = c.clock, n.closings+1
		return fmt.Sprintf("result: %t", n.closings > 1)
	case "rename2":
		delete(c.nodes, name)
		c.nodes[request.field("dst").String()] = n
		return ""
	case "delete":
		delete(c.nodes, name)
		return "result: true"
	}
	panic("the fake namenode has no " + method)
}

// listing gives short pages.
func (c *Cluster) listing(folder, after string) (text string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.nodes)), func(name string) bool {
		return name == folder || path.Dir(name) != folder || path.Base(name) <= after
	})
	page := names[:min(len(names), 3)]
	for _, name := range page {
		text += "partialListing " + c.status(path.Base(name), c.nodes[name])
	}
	return fmt.Sprintf("dirList { %s remainingEntries: %d }", text, len(names)-len(page))
}

func (c *Cluster) size(n *node) (size int) {
	for _, id := range n.blocks {
		size += len(c.blocks[id])
	}
	return size
}

func (c *Cluster) status(name string, n *node) string {
	kind := "IS_FILE"
	if n.folder {
		kind = "IS_DIR"
	}
	return fmt.Sprintf(`{ fileType: %s path: %q length: %d permission { perm: %d } owner: "etl" group: "etl" modification_time: %d access_time: 0 fileId: %d }`,
		kind, name, c.size(n), n.permissions, n.time, n.id)
}

func (c *Cluster) located(id, offset, port int) string {
	return fmt.Sprintf(`{ b { poolId: "pool" blockId: %d generationStamp: 1 numBytes: %d } offset: %d corrupt: false
		locs { id { ipAddr: "127.0.0.1" hostName: "localhost" datanodeUuid: "one" xferPort: %d infoPort: 0 ipcPort: 0 } }
		blockToken { identifier: "" password: "" kind: "" service: "" } }`, id, len(c.blocks[id]), offset, port)
}
