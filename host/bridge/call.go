package bridge

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/clawmcp/clawmcp/sdk/frame"
)

// A call is one request on its way through mcp-go.
type call struct {
	client  *client
	request frame.Message
	result  *result // set by a tool that succeeded
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// idle runs wait without counting as busy. Its context ends with the client's input, too.
func (c *call) idle(ctx context.Context, wait func(context.Context)) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.client.input, func() { cancel(errClientGone) })()
	<-c.client.busy
	defer func() { c.client.busy <- struct{}{} }()
	wait(ctx)
}

// modern reports whether a request is of the protocol era that has no initialize.
func modern(request frame.Message) bool {
	version := request.Params.Object("_meta").String(mcp.MetaKeyProtocolVersion)
	return mcp.IsModernProtocol(version) && mcp.IsValidProtocolVersion(version)
}

// answer returns the line that answers the request.
func (c *call) answer(ctx context.Context, line []byte) []byte {
	id, method := c.request.ID, mcp.MCPMethod(c.request.Method)
	switch {
	case method == mcp.MethodServerDiscover && c.client.needsLegacyEra():
		return failure(id, mcp.METHOD_NOT_FOUND, "Claude's channel needs a session; use initialize")
	case method == mcp.MethodSubscriptionsListen && modern(c.request):
		return c.listen(ctx)
	case string(c.request.Params.Get("arguments")) == "null": // how Go clients spell none, which mcp-go's validator refuses
		c.request.Params = c.request.Params.Without("arguments")
		line = c.request.Bytes()
	}
	framed, err := json.Marshal(c.client.bridge.server.HandleMessage(context.WithValue(ctx, callKey{}, c), line))
	response, _ := frame.Parse(framed)
	if err != nil || !response.IsResponse() {
		return failure(id, mcp.INTERNAL_ERROR, "the answer could not be encoded")
	}
	if response.Result.Raw() != nil {
		code := mcp.INVALID_PARAMS
		switch method {
		case mcp.MethodToolsCall:
			response.Result = c.result.fill(response.Result)
		case mcp.MethodResourcesList:
			code = mcp.INTERNAL_ERROR
			response.Result, err = c.client.bridge.listResources(ctx, response.Result)
		case mcp.MethodResourcesSubscribe:
			err = c.client.watch(c.request.Params.String("uri"), nil)
		case mcp.MethodResourcesUnsubscribe:
			c.client.unwatch(c.request.Params.String("uri"), nil)
		}
		if err != nil {
			return failure(id, code, c.client.bridge.options.Redactor.String(err.Error()))
		}
	}
	response.ID = id // as it was spelt
	return append(response.Bytes(), '\n')
}

// fill puts a tool's answer, if there is one, into the frame that mcp-go made for it.
func (r *result) fill(framed frame.Object) frame.Object {
	if r == nil {
		return framed
	}
	text := frame.Quote(r.headline + "\n\n" + string(r.shown))
	return framed.With("content", slices.Concat([]byte(`[{"type":"text","text":`), text, []byte("}]"))).With("structuredContent", r.data)
}
