package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawmcp/clawmcp/host/protocol"
	"github.com/clawmcp/clawmcp/host/upstream"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

// A View is the catalog as one client, or one kind of client, sees it. It has
// connections of its own, since a server suits itself to its client's capabilities.
type View struct {
	catalog *Catalog
	options upstream.Options
	// hostsApps says that the client shows Apps, and so needs the tools that only they call.
	hostsApps bool
	ctx       context.Context
	stop      context.CancelFunc
	closing   sync.WaitGroup

	mu    sync.RWMutex
	lanes map[string]*lane
}

// Open makes a view for a client. Its Notify also hears when a list changes for a reason of the catalog's own.
func (c *Catalog) Open(options upstream.Options) *View {
	if !c.Apps() {
		options.Capabilities = protocol.WithoutExtension(options.Capabilities, protocol.AppsExtension)
	}
	if !c.Transparent() {
		options.Capabilities = protocol.WithoutTasks(options.Capabilities)
	}
	v := &View{catalog: c, options: options, lanes: map[string]*lane{}}
	v.hostsApps = options.Capabilities.Object("extensions").Has(protocol.AppsExtension)
	v.ctx, v.stop = context.WithCancel(context.Background())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.views[v] = true
	return v
}

// Close stops the view's servers and waits for them.
func (v *View) Close() {
	v.mu.Lock()
	v.stop()
	for name := range v.lanes {
		v.closeLaneLocked(name)
	}
	v.mu.Unlock()
	v.closing.Wait()
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	delete(v.catalog.views, v)
}

func (v *View) closeLaneLocked(name string) {
	v.closing.Go(v.lanes[name].close)
	delete(v.lanes, name)
}

func (v *View) apply(next *lineup, restart bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, l := range v.lanes {
		if e := next.byName[name]; e != nil {
			l.update(e, restart && !l.inProcess())
		} else {
			v.closeLaneLocked(name)
		}
	}
}

func (v *View) announce() {
	for _, kind := range []*protocol.Kind{protocol.Tools, protocol.Prompts, protocol.Resources} {
		v.notify(frame.Message{Method: kind.Changed})
	}
}

func (v *View) notify(m frame.Message) {
	if v.options.Notify != nil {
		v.options.Notify(m)
	}
}

func (v *View) lane(e *entry) *lane {
	name := e.Server.Name
	v.mu.RLock()
	l := v.lanes[name]
	v.mu.RUnlock()
	if l != nil {
		return l
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if l = v.lanes[name]; l != nil {
		return l
	}
	current := v.catalog.lineup.Load().byName[name] // the plan may have moved on since e
	if current == nil || v.ctx.Err() != nil {
		l = newLane(v, e)
		l.close()
		return l
	}
	v.lanes[name] = newLane(v, current)
	return v.lanes[name]
}

func (v *View) openLanes() []*lane {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return slices.Collect(maps.Values(v.lanes))
}

// gather gives every server's lane once its list is ready or has been waited for long enough.
// One server's failure is only reported, unless it is all that the catalog has.
func (v *View) gather(ctx context.Context, kind *protocol.Kind) ([]*lane, error) {
	lineup := v.catalog.lineup.Load()
	lanes, fetches, deadlines := make([]*lane, len(lineup.entries)), map[int]*fetch{}, map[int]time.Time{}
	for i, e := range lineup.entries {
		lanes[i] = v.lane(e)
		if f, deadline := lanes[i].browse(kind); f != nil {
			fetches[i], deadlines[i] = f, deadline
		}
	}
	for i, f := range fetches {
		var patience <-chan time.Time
		if lineup.sole() == nil {
			patience = time.After(time.Until(deadlines[i]))
		}
		select {
		case <-f.done:
			if lineup.sole() != nil && f.err != nil {
				return nil, f.err
			}
		case <-patience:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return lanes, nil
}

// Tools lists what the client may call. A server that is not ready in time is left
// out, and a list-changed notice follows.
func (v *View) Tools(ctx context.Context) ([]*Tool, error) {
	lanes, err := v.gather(ctx, protocol.Tools)
	var tools []*Tool
	for _, l := range lanes {
		l.show(protocol.Tools)
		table, _ := l.tools()
		tools = v.appendVisible(tools, table)
	}
	return tools, err
}

// ServerTools lists one server's tools afresh, waiting for it to start.
func (v *View) ServerTools(ctx context.Context, server string) ([]*Tool, error) {
	table, err := v.freshTable(ctx, server)
	if err != nil {
		return nil, err
	}
	return v.appendVisible(nil, table), nil
}

// Inventory is [View.ServerTools] with the tools that may not be called too. It is for showing only.
func (v *View) Inventory(ctx context.Context, server string) ([]*Tool, error) {
	table, err := v.freshTable(ctx, server)
	if err != nil {
		return nil, err
	}
	return table.all, nil
}

// ServerList reads one server's prompts, resources or templates afresh, under its own names.
func (v *View) ServerList(ctx context.Context, server string, kind *protocol.Kind) ([]frame.Object, error) {
	l, err := v.serverLane(server)
	if err != nil {
		return nil, err
	}
	return l.reread(ctx, kind)
}

func (v *View) freshTable(ctx context.Context, server string) (*toolTable, error) {
	l, err := v.serverLane(server)
	if err != nil {
		return nil, err
	}
	return l.rereadTools(ctx)
}

func (v *View) serverLane(server string) (*lane, error) {
	e := v.catalog.lineup.Load().byName[server]
	if e == nil {
		return nil, protocol.Errorf(protocol.InvalidParams, "server %q is not available", server)
	}
	return v.lane(e), nil
}

func (v *View) appendVisible(tools []*Tool, table *toolTable) []*Tool {
	for _, tool := range table.tools {
		if v.sees(tool) {
			tools = append(tools, tool)
		}
	}
	return tools
}

func (v *View) sees(tool *Tool) bool {
	return tool.ForModel || tool.ForApp && v.hostsApps && v.catalog.Apps()
}

// Tool finds a tool that the client may call, going by what its server says now and never by the cache.
func (v *View) Tool(ctx context.Context, name string) (*Tool, error) {
	e := v.catalog.lineup.Load().owner(name)
	if e == nil {
		return nil, unknownTool(name, "")
	}
	l := v.lane(e)
	table, current := l.tools()
	if table.refused[name] || e.Bare && !e.Server.Filter.Allows(name) || !e.Bare && table.byName[name] == nil && v.catalog.NameLimit == MaxName && !e.Policy.allows(name) {
		return nil, unknownTool(name, barred)
	}
	if !current || table.byName[name] == nil {
		var err error
		if table, err = l.rereadTools(ctx); err != nil {
			return nil, err
		}
	}
	switch tool := table.byName[name]; {
	case table.refused[name]:
		return nil, unknownTool(name, barred)
	case tool == nil:
		return nil, unknownTool(name, "")
	case !v.sees(tool):
		return nil, unknownTool(name, ": only the server's own App may call it")
	default:
		return tool, nil
	}
}

// Call calls a tool that this view gave. req.Params is as for tools/call; the name is filled in.
func (v *View) Call(ctx context.Context, tool *Tool, req *upstream.Request) (result frame.Object, err error) {
	l, err := v.serverLane(tool.Server.Name)
	if err != nil {
		return result, err
	}
	started := time.Now()
	if tool.utility != nil {
		result, err = tool.utility.run(ctx, l, *req)
	} else {
		result, err = l.callTool(ctx, tool, req)
	}
	v.catalog.Dialer.Journal.Call(tool.Server.Name, tool.Own, outcome(ctx, result, err), started)
	return result, err
}

// outcome is one word, as an error's text may quote the arguments.
func outcome(ctx context.Context, result frame.Object, err error) string {
	switch {
	case err == nil && result.Bool("isError"):
		return "tool-error"
	case err == nil:
		return "ok"
	case ctx.Err() != nil:
		return "cancelled"
	case errors.Is(err, upstream.ErrTimeout):
		return "timeout"
	case protocol.CodeOf(err) != 0:
		return "refused"
	}
	return "failed"
}

// Send passes a client's notification to each of the view's servers that is running.
func (v *View) Send(notification frame.Message) {
	for _, l := range v.openLanes() {
		l.client.Send(notification)
	}
}

// LowerLevel has the running servers log from level up.
func (v *View) LowerLevel(level string) {
	for _, l := range v.openLanes() {
		go l.client.LowerLevel(v.ctx, level)
	}
}

// Bare describes the server whose names have no prefix, starting it only if the cache cannot. It is nil if there is none.
func (v *View) Bare(ctx context.Context) (*upstream.Info, error) {
	e := v.catalog.lineup.Load().bare
	if e == nil {
		return nil, nil
	}
	l := v.lane(e)
	if info := l.knownInfo(); info != nil {
		return info, nil
	}
	return l.connect(ctx)
}

// Instructions yields the prefix and the instructions of each server that is known to have some.
func (v *View) Instructions(yield func(prefix, text string) bool) {
	for _, e := range v.catalog.lineup.Load().entries {
		if info := v.lane(e).knownInfo(); info != nil && !e.Bare {
			if text := info.Result.String("instructions"); text != "" && !yield(e.Prefix, text) {
				return
			}
		}
	}
}
