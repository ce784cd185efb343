package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/Azure/go-amqp"
)

// rabbitByAMQP1 is rabbit in the protocol that Partita speaks, with the library that RabbitMQ's own client of that is built on.
func rabbitByAMQP1(ctx context.Context, action string) error {
	address, err := rabbitURL()
	if err != nil {
		return err
	}
	conn, err := amqp.Dial(ctx, address, nil)
	if err != nil {
		return err
	}
	session, err := conn.NewSession(ctx, nil)
	if err == nil && action == "publish" {
		err = sendOrders(ctx, session)
	} else if err == nil {
		err = receiveOrders(ctx, session)
	}
	return errors.Join(err, conn.Close())
}

func sendOrders(ctx context.Context, session *amqp.Session) error {
	orders, err := os.ReadFile("orders.csv")
	link, linkErr := session.NewSender(ctx, "/queues/"+benchQueue, &amqp.SenderOptions{SettlementMode: amqp.SenderSettleModeUnsettled.Ptr()})
	if err = errors.Join(err, linkErr); err != nil {
		return err
	}
	var receipts []amqp.SendReceipt
	for line := range bytes.Lines(orders) {
		m := amqp.NewMessage(line[:len(line)-1])
		m.Header, m.Properties = &amqp.MessageHeader{Durable: true, Priority: 4}, &amqp.MessageProperties{MessageID: fmt.Sprintf("%034d", len(receipts))}
		receipt, err := link.SendWithReceipt(ctx, m, nil)
		if receipts = append(receipts, receipt); err != nil {
			return err
		}
	}
	for _, receipt := range receipts {
		state, err := receipt.Wait(ctx)
		if _, accepted := state.(*amqp.StateAccepted); !accepted {
			return errors.Join(errors.New("a message was refused"), err)
		}
	}
	return nil
}

func receiveOrders(ctx context.Context, session *amqp.Session) error {
	link, err := session.NewReceiver(ctx, "/queues/"+benchQueue, &amqp.ReceiverOptions{Credit: queueRows})
	file, fileErr := os.Create(filepath.Join("duckdb", "out.csv"))
	if err = errors.Join(err, fileErr); err != nil {
		return err
	}
	out, held := bufio.NewWriter(file), make([]*amqp.Message, queueRows)
	for i := range held {
		if held[i], err = link.Receive(ctx, nil); err != nil {
			return err
		}
		_, _ = out.Write(append(held[i].GetData(), '\n')) // Flush reports it
	}
	err = errors.Join(out.Flush(), file.Sync(), file.Close())
	for i := 0; i < len(held) && err == nil; i++ {
		err = link.AcceptMessage(ctx, held[i])
	}
	return errors.Join(err, link.Close(ctx))
}
