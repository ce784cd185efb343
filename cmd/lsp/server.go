// Package lsp speaks the Language Server Protocol. It keeps the editor's buffers, and leaves every answer to plan/assist.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
	protocol "github.com/tliron/glsp/protocol_3_16"
)

// Options is what the command line says.
type Options struct {
	Environment string
	LookupEnv   func(name string) (string, bool)
	Version     string
	Log         io.Writer
}

type server struct {
	Options
	workspace *workspace

	// Only the goroutine that reads messages touches these.
	client                abilities
	initialized, shutDown bool

	exit chan error
}

// abilities is those of the client's that make a difference here. Reading no others keeps a newer protocol's from being refused.
type abilities struct {
	Workspace struct {
		DidChangeWatchedFiles struct{ DynamicRegistration bool }
	}
	TextDocument struct {
		Completion struct {
			CompletionItem struct{ SnippetSupport bool }
		}
	}
}

// Serve answers one client until it exits or the stream ends.
func Serve(ctx context.Context, stream io.ReadWriteCloser, options Options) error {
	s := &server{Options: options, workspace: newWorkspace(options), exit: make(chan error, 1)}
	ctx, stop := context.WithCancel(ctx)
	conn := jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}),
		jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed(), jsonrpc2.SetLogger(log.New(options.Log, "", 0)))
	var checking sync.WaitGroup
	checking.Go(func() { newChecker(s.workspace, conn).run(ctx) })
	defer checking.Wait()
	defer stop()
	select {
	case err := <-s.exit:
		_ = conn.Close() // nothing more is to be said on it
		return err
	case <-conn.DisconnectNotify():
	}
	select {
	case err := <-s.exit:
		return err
	default:
		return errors.New("the editor's messages ended without an exit; partita lsp is for an editor to start")
	}
}

const notInitialized = -32002

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) (_ any, err error) {
	defer survive(&err)
	switch {
	case r.Method == protocol.MethodExit:
		s.leave()
		return nil, nil
	case r.Method == protocol.MethodInitialize:
		return answer(r, s.initialize)
	case !s.initialized:
		return nil, &jsonrpc2.Error{Code: notInitialized, Message: "initialize must come first"}
	case s.shutDown:
		return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "the server has been shut down"}
	case r.Notif:
		return nil, s.notice(ctx, conn, r)
	}
	switch r.Method {
	case protocol.MethodShutdown:
		s.shutDown = true
		return nil, nil
	case protocol.MethodTextDocumentCompletion:
		return answer(r, s.complete)
	case protocol.MethodTextDocumentHover:
		return answer(r, s.hover)
	case protocol.MethodTextDocumentDefinition:
		return answer(r, s.define)
	case protocol.MethodTextDocumentFormatting:
		return answer(r, s.format)
	}
	return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "partita does not answer " + r.Method}
}

func (s *server) notice(ctx context.Context, conn *jsonrpc2.Conn, r *jsonrpc2.Request) error {
	switch r.Method {
	case protocol.MethodInitialized:
		return s.watchFiles(ctx, conn)
	case protocol.MethodTextDocumentDidOpen:
		return take(r, s.workspace.open)
	case protocol.MethodTextDocumentDidChange:
		return take(r, s.workspace.change)
	case protocol.MethodTextDocumentDidClose:
		return take(r, s.workspace.close)
	case protocol.MethodWorkspaceDidChangeWorkspaceFolders:
		return take(r, s.workspace.changeFolders)
	case protocol.MethodTextDocumentDidSave, protocol.MethodWorkspaceDidChangeWatchedFiles:
		s.workspace.reread()
	}
	return nil
}

func (s *server) leave() {
	var err error
	if !s.shutDown {
		err = errors.New("the editor asked for an exit without a shutdown")
	}
	select {
	case s.exit <- err:
	default:
	}
}

// survive turns a fault of ours into an error, so that one odd text does not take the editor's help away.
func survive(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("partita has a bug, which this text brings out: %v", fault)
	}
}

func take[P any](r *jsonrpc2.Request, handler func(*P)) error {
	var params P
	if r.Params == nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: r.Method + " has no params"}
	} else if err := json.Unmarshal(*r.Params, &params); err != nil {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
	}
	handler(&params)
	return nil
}

func answer[P, R any](r *jsonrpc2.Request, handler func(*P) (R, error)) (result R, err error) {
	if invalid := take(r, func(params *P) { result, err = handler(params) }); invalid != nil {
		return result, invalid
	}
	return result, err
}

type initializeParams struct {
	RootURI          string
	WorkspaceFolders []protocol.WorkspaceFolder
	Capabilities     abilities
}

func (s *server) initialize(p *initializeParams) (protocol.InitializeResult, error) {
	s.initialized, s.client = true, p.Capabilities
	if len(p.WorkspaceFolders) == 0 {
		p.WorkspaceFolders = []protocol.WorkspaceFolder{{URI: p.RootURI}}
	}
	s.workspace.changeFolders(&protocol.DidChangeWorkspaceFoldersParams{Event: protocol.WorkspaceFoldersChangeEvent{Added: p.WorkspaceFolders}})
	return protocol.InitializeResult{
		ServerInfo: &protocol.InitializeResultServerInfo{Name: "partita", Version: &s.Version},
		Capabilities: protocol.ServerCapabilities{
			TextDocumentSync:   protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull), Save: true},
			CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{".", `"`, "(", "["}},
			HoverProvider:      true, DefinitionProvider: true, DocumentFormattingProvider: true,
			Workspace: &protocol.ServerCapabilitiesWorkspace{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: &protocol.BoolOrString{Value: true}},
			},
		},
	}, nil
}

// watchFiles asks to be told of changes that are made outside the editor, as by git.
func (s *server) watchFiles(ctx context.Context, conn *jsonrpc2.Conn) error {
	if !s.client.Workspace.DidChangeWatchedFiles.DynamicRegistration {
		return nil
	}
	_, err := conn.DispatchCall(ctx, protocol.ServerClientRegisterCapability, protocol.RegistrationParams{Registrations: []protocol.Registration{{
		ID: "sources", Method: protocol.MethodWorkspaceDidChangeWatchedFiles,
		RegisterOptions: protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: []protocol.FileSystemWatcher{{GlobPattern: "**/*.{hcl,lock,cpy,schema}"}}},
	}}})
	return err
}
