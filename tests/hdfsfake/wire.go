package hdfsfake

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	_ "github.com/colinmarc/hdfs/v2" // it registers Hadoop's messages, whose Go types are internal to it
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// message is one of Hadoop's.
type message struct{ protoreflect.Message }

// newMessage makes one from its text form. A mistake in that is the fake's own, so it panics.
func newMessage(name, text string) message {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("hadoop." + name + "Proto"))
	if err != nil {
		panic(fmt.Sprint(name, ": ", err))
	}
	m := kind.New()
	if err := (prototext.UnmarshalOptions{AllowPartial: text == ""}).Unmarshal([]byte(text), m.Interface()); err != nil {
		panic(fmt.Sprint(name, ": ", err))
	}
	return message{m}
}

// field returns the value at a path of names.
func (m message) field(names ...protoreflect.Name) protoreflect.Value {
	value := m.Get(m.Descriptor().Fields().ByName(names[0]))
	if len(names) == 1 {
		return value
	}
	return message{value.Message()}.field(names[1:]...)
}

func readMessage(from *bufio.Reader, name string) (message, error) {
	m := newMessage(name, "")
	return m, protodelim.UnmarshalFrom(from, m.Interface())
}

func writeMessage(to io.Writer, m message) error {
	_, err := protodelim.MarshalTo(to, m.Interface())
	return err
}

func readBytes(from io.Reader, n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(from, data)
	return data, err
}

// readPacket returns the header and the data of one of a block's packets.
func readPacket(from io.Reader) (message, []byte, error) {
	header := newMessage("hdfs.PacketHeader", "")
	lengths, err := readBytes(from, 6)
	if err != nil {
		return header, nil, err
	}
	size := int(binary.BigEndian.Uint16(lengths[4:]))
	rest, err := readBytes(from, size+int(binary.BigEndian.Uint32(lengths))-4)
	if err == nil {
		err = proto.Unmarshal(rest[:size], header.Interface())
	}
	return header, rest[len(rest)-int(header.field("dataLen").Int()):], err
}

// writePacket sends data with no checksums.
func writePacket(to io.Writer, offset int, data []byte) error {
	text := fmt.Sprintf("offsetInBlock: %d seqno: 0 lastPacketInBlock: %t dataLen: %d", offset, len(data) == 0, len(data))
	header, err := proto.Marshal(newMessage("hdfs.PacketHeader", text).Interface())
	if err == nil {
		lengths := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(nil, uint32(len(data)+4)), uint16(len(header)))
		_, err = to.Write(append(append(lengths, header...), data...))
	}
	return err
}
