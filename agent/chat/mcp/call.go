package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// progressEvery is well within the minute after which clients give up on a silent call.
const progressEvery = 5 * time.Second

// Call is one use of a tool.
type Call struct {
	Name      string
	Arguments json.RawMessage
	UseID     string // Claude Code's id of it, which its hook gets too
	Resent    bool   // it has been answered with input_required, and now brings that input
	Arrived   time.Time
}

// Guard decides on tool calls. The relay calls it from one goroutine, in the client's order.
type Guard interface {
	Admit(ctx context.Context, call Call, server Control) Plan
	// Holds says whether ending a server that has been used would lose something.
	Holds(ctx context.Context, server Control) bool
	// UseFolder gets the client's first root, and again whenever its roots change.
	UseFolder(folder string)
}

// Control is a guard's hold on the server.
type Control interface {
	// Start starts the server unless it runs, and says whether it has sent the notification Extended.
	Start() (extended bool, err error)
	// Stop ends the server. The next call starts another.
	Stop()
	// Use makes a call of the guard's own.
	Use(ctx context.Context, name string, arguments any) (Result, error)
}

// Extended is a notification from a server that reports to the guard. It is also the key, in the
// _meta of a result, of such a report. The client gets neither.
const Extended = "tabwarden/tabs"

// Plan is what becomes of a call. The zero Plan passes it on as it came.
type Plan struct {
	Arguments json.RawMessage // if set, replace the client's
	// Answer, if set, gives the text of the result or of the failure, in the server's place.
	Answer func(context.Context) (string, error)
	// Waiting is set if Answer may take long. It is the text of the progress reports, and such an
	// answer is cancelled when the client goes.
	Waiting string
	// Remark, if set, returns any text to add to the result. A result that nobody reads gets none.
	Remark func(Result) string
}

// Result is how a call ended.
type Result struct {
	Failed bool
	Report json.RawMessage
}

func (r *Relay) call(m *request) {
	r.awaitRoots()
	if m.ctx.Err() != nil {
		return
	}
	p := m.params()
	call := Call{Name: p.Name, Arguments: p.Arguments, UseID: p.Meta.UseID, Resent: p.InputResponses != nil || p.RequestState != nil, Arrived: m.arrived}
	plan := r.Voice.Guard.Admit(m.ctx, call, r)
	m.remark = plan.Remark
	switch {
	case m.ctx.Err() != nil:
	case plan.Answer != nil:
		r.answers.Go(func() { r.answer(m, plan) })
	case plan.Arguments != nil:
		m.raw = line(asObject(m.raw).with("params", asObject(m.Params).with("arguments", plan.Arguments)))
		fallthrough
	default:
		r.send(m)
	}
}

func (r *Relay) answer(m *request, plan Plan) {
	var reports sync.WaitGroup
	running, done := context.WithCancel(m.ctx)
	if plan.Waiting != "" {
		defer context.AfterFunc(m.present, done)()
		reports.Go(func() { r.reportProgress(running, m.params().Meta.ProgressToken, plan.Waiting) })
	}
	text, err := plan.Answer(running)
	abandoned := running.Err() != nil
	done()
	reports.Wait()
	if r.pending.take(m.ID) != nil && !abandoned {
		r.conclude(m, toolReply(m.message, text, err))
	}
}

func (r *Relay) reportProgress(ctx context.Context, token json.RawMessage, text string) {
	for count, tick := 1, time.Tick(progressEvery); token != nil; count++ {
		r.toClient.write(notification("notifications/progress", object{"progressToken": token}.with("message", text).with("progress", count)).raw)
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// conclude sends the client the reply to a call, with the guard's remark.
func (r *Relay) conclude(call *request, reply message) {
	unfinished := reply.Result != nil && reply.Result.Content == nil // It is a task, or asks for input.
	if call.remark == nil || unfinished {
		r.toClient.write(reply.raw)
		return
	}
	outcome := reply.outcome()
	remark, whole := call.remark(outcome), asObject(reply.raw)
	switch {
	case remark == "" && outcome.Report == nil:
		r.toClient.write(reply.raw)
	case reply.Error != nil:
		r.toClient.write(line(whole.with("error", asObject(whole["error"]).with("message", reply.Error.Message+"\n\n"+remark))))
	default:
		result := asObject(whole["result"])
		if remark != "" {
			result.with("content", append(member[[]json.RawMessage](result, "content"), textPart(remark)))
		}
		delete(reply.Result.Meta, Extended)
		delete(result, "_meta")
		if len(reply.Result.Meta) > 0 {
			result.with("_meta", reply.Result.Meta)
		}
		r.toClient.write(line(whole.with("result", result)))
	}
}

// Use is part of Control.
func (r *Relay) Use(ctx context.Context, name string, arguments any) (Result, error) {
	p := r.process.Load()
	if p == nil {
		return Result{}, errors.New("the MCP server is not running")
	}
	params := object{}.with("name", name).with("arguments", arguments).with("_meta", r.opening.stateless)
	reply, err := r.pending.ask(ctx, &p.in, notification("tools/call", params))
	return reply.outcome(), err
}

func (m message) outcome() Result {
	if m.Result == nil {
		return Result{Failed: true}
	}
	return Result{Failed: m.Result.IsError, Report: m.Result.Meta[Extended]}
}

func textPart(text string) json.RawMessage {
	return encode(object{}.with("type", "text").with("text", text))
}

// toolReply makes the result of a call that the server has not answered.
func toolReply(request message, text string, err error) message {
	result := object{}
	if err != nil {
		text = err.Error()
		result.with("isError", true)
	}
	return replyTo(request, result.with("content", []json.RawMessage{textPart(text)}))
}
