// Command baseline is the proxy that one would write with mcp-go alone, in one process and with its defaults.
//
//	baseline [-http ADDR] (COMMAND ARGS... | URL | sse:URL)
package main

import (
	"context"
	"flag"
	"log"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func main() {
	address := flag.String("http", "", "serve Streamable HTTP here, not stdio")
	flag.Parse()
	proxy, err := proxyOf(context.Background(), flag.Args())
	switch {
	case err != nil:
	case *address != "":
		err = server.NewStreamableHTTPServer(proxy).Start(*address)
	default:
		err = server.ServeStdio(proxy)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func dial(args []string) (*client.Client, error) {
	if url, ok := strings.CutPrefix(args[0], "sse:"); ok {
		return client.NewSSEMCPClient(url)
	}
	if strings.HasPrefix(args[0], "http:") {
		return client.NewStreamableHttpClient(args[0])
	}
	return client.NewStdioMCPClient(args[0], nil, args[1:]...)
}

func proxyOf(ctx context.Context, args []string) (*server.MCPServer, error) {
	upstream, err := dial(args)
	if err != nil {
		return nil, err
	}
	if err := upstream.Start(ctx); err != nil {
		return nil, err
	}
	if _, err := upstream.Initialize(ctx, mcp.InitializeRequest{}); err != nil {
		return nil, err
	}
	list, err := upstream.ListTools(ctx, mcp.ListToolsRequest{})
	if err != nil {
		return nil, err
	}
	proxy := server.NewMCPServer("baseline", "1")
	for _, tool := range list.Tools {
		own := tool.Name
		tool.Name = "fx__" + own
		proxy.AddTool(tool, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			request.Params.Name, request.Header = own, nil
			return upstream.CallTool(ctx, request)
		})
	}
	return proxy, nil
}
