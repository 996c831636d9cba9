package proxy

import (
	"errors"
	"strings"

	"github.com/clawmcp/clawmcp/host/protocol"
	"github.com/clawmcp/clawmcp/host/upstream"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

// readModern takes the facts that a modern request carries in place of a session.
func (x *exchange) readModern(meta frame.Object) (roomKey, error) {
	x.modern, x.capabilities, x.level = true, meta.Object(protocol.MetaCapabilities), meta.String(protocol.MetaLogLevel)
	version := meta.String(protocol.MetaVersion)
	switch {
	case version == "" || !meta.Has(protocol.MetaCapabilities):
		return roomKey{}, protocol.Errorf(protocol.InvalidParams, "params._meta needs %s and %s", protocol.MetaVersion, protocol.MetaCapabilities)
	case version != protocol.Modern:
		return roomKey{}, unsupportedVersion(version)
	case x.level != "" && protocol.Severity(x.level) < 0:
		return roomKey{}, protocol.Errorf(protocol.InvalidParams, "unknown log level %.40q", x.level)
	}
	return roomKey{version: version, capabilities: string(x.capabilities.Raw())}, nil
}

func unsupportedVersion(version string) error {
	return protocol.Errorf(protocol.UnsupportedVersion, "unsupported protocol version %.40q", version).
		WithData(protocol.Empty.With("supported", frame.Strings(protocol.Versions)).With("requested", frame.Quote(version)))
}

func (s *session) acceptModernLocked(x *exchange, meta frame.Object) error {
	key, err := x.readModern(meta)
	if err != nil {
		return err
	}
	key.owner = s
	known := s.rooms[key] != nil
	if x.room, err = s.roomLocked(key, upstream.Options{ClientInfo: meta.Get(protocol.MetaClientInfo)}); err == nil && !known {
		x.room.join(&listener{wants: isExtension, send: func(m frame.Message) { _ = s.send(m) }})
	}
	return err
}

// isExtension reports a notification of a server's own making, which no subscriptions/listen can ask for.
func isExtension(m frame.Message) bool {
	for _, standard := range []string{"message", "tools/", "prompts/", "resources/", "elicitation/", "tasks/"} {
		if strings.HasPrefix(m.Method, "notifications/"+standard) {
			return false
		}
	}
	return true
}

func (x *exchange) runModern() (result frame.Object, err error) {
	switch method := x.request.Method; method {
	case "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return result, protocol.Errorf(protocol.MethodNotFound, "MCP %s has no method %s", protocol.Modern, method)
	case "server/discover":
		client := x.request.Params.Object("_meta").Object(protocol.MetaClientInfo).String("name")
		if x.proxy.Channel != nil && x.proxy.Channel.NeedsLegacyEra(client) {
			return result, protocol.Errorf(protocol.MethodNotFound, "the channel needs a session; use initialize")
		}
		var serverInfo []byte
		result, serverInfo, err = x.greeting()
		result = protocol.WithMeta(uncached(result.With("supportedVersions", frame.Strings(protocol.Versions))), protocol.MetaServerInfo, serverInfo)
	case "subscriptions/listen":
		result, err = x.listen()
	default:
		result, err = x.serveInRounds()
	}
	if x.request.Method == "resources/read" {
		if e, ok := errors.AsType[*protocol.Error](err); ok && e.Code() == protocol.LegacyNotFound {
			err = e.WithCode(protocol.InvalidParams)
		}
		if !result.Has("resultType") {
			result = uncached(result)
		}
	}
	return x.proxy.complete(result), err
}

// uncached adds the caching hints that the modern era requires, at their safest.
func uncached(result frame.Object) frame.Object {
	return result.With("ttlMs", []byte("0")).With("cacheScope", []byte(`"private"`))
}

// complete tags a result that did not come from a modern server.
func (p *Proxy) complete(result frame.Object) frame.Object {
	if result.Has("resultType") {
		return result
	}
	if !p.catalog.Transparent() {
		result = protocol.WithMeta(result, protocol.MetaServerInfo, p.serverInfo)
	}
	return result.With("resultType", []byte(`"complete"`))
}

// listen sends the changes asked for, until the client cancels or the proxy stops.
func (x *exchange) listen() (frame.Object, error) {
	asked, accepted, methods := x.request.Params.Object("notifications"), protocol.Empty, map[string]bool{}
	resources := frame.Items(asked.Get("resourceSubscriptions"))
	if len(resources) > maxSubscriptions {
		return frame.Object{}, tooManySubscriptions()
	}
	for _, kind := range protocol.Kinds {
		if asked.Bool(kind.Listen) {
			accepted, methods[kind.Changed] = accepted.With(kind.Listen, protocol.True), true
		}
	}
	tagged := func(o frame.Object) frame.Object {
		return protocol.WithMeta(o, protocol.MetaSubscription, x.request.ID)
	}
	send := func(m frame.Message) {
		if m.Params = tagged(m.Params); x.emit(m) != nil {
			x.cancel()
		}
	}
	// The acknowledgement must come first, so what happens while subscribing waits for it.
	var early []frame.Message
	l := &listener{
		uris:  map[string]*subscription{},
		wants: func(m frame.Message) bool { return methods[m.Method] },
		send:  func(m frame.Message) { early = append(early, m) },
	}
	x.room.join(l)
	defer x.room.part(l)
	var uris []string
	for _, item := range resources {
		if uri := frame.Unquote(item.Raw()); x.room.subscribe(x.ctx, l, uri) == nil {
			uris = append(uris, uri)
		}
	}
	if len(uris) > 0 {
		accepted = accepted.With("resourceSubscriptions", frame.Strings(uris))
	}
	x.room.mu.Lock()
	send(frame.Message{Method: "notifications/subscriptions/acknowledged", Params: protocol.Empty.With("notifications", accepted.Raw())})
	for _, m := range early {
		send(m)
	}
	l.send = send
	x.room.mu.Unlock()
	select {
	case <-x.ctx.Done():
	case <-x.proxy.draining:
	}
	return tagged(protocol.Empty), nil
}
