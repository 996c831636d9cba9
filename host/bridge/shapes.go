package bridge

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/clawmcp/clawmcp/sdk/frame"
)

// object is a JSON object to encode. A [jsontext.Value] in it goes out as it came.
type object = map[string]any

// encode cannot fail: it is given only our own types, and JSON that has been scanned.
func encode(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return text
}

// A conversation is a session that has a way back to a chat.
type conversation struct {
	SessionKey         string         `json:"sessionKey"`
	Channel            string         `json:"channel"`
	To                 string         `json:"to"`
	AccountID          string         `json:"accountId,omitzero"`
	ThreadID           jsontext.Value `json:"threadId,omitzero"` // a number or a string
	Label              string         `json:"label,omitzero"`
	DisplayName        string         `json:"displayName,omitzero"`
	DerivedTitle       string         `json:"derivedTitle,omitzero"`
	LastMessagePreview string         `json:"lastMessagePreview,omitzero"`
	UpdatedAt          *int64         `json:"updatedAt"`
}

// conversationOf reads the route from a session's row or from a message event. It is nil if there is none.
func conversationOf(row frame.Object) *conversation {
	delivery, origin := row.Object("deliveryContext"), row.Object("origin")
	c := &conversation{
		SessionKey:         firstText(row.String("sessionKey"), row.String("key")),
		Channel:            strings.ToLower(firstText(delivery.String("channel"), row.String("lastChannel"), row.String("channel"), origin.String("provider"))),
		To:                 firstText(delivery.String("to"), row.String("lastTo")),
		AccountID:          firstText(delivery.String("accountId"), row.String("lastAccountId"), origin.String("accountId")),
		Label:              row.String("label"),
		DisplayName:        row.String("displayName"),
		DerivedTitle:       row.String("derivedTitle"),
		LastMessagePreview: row.String("lastMessagePreview"),
	}
	if c.SessionKey == "" || c.Channel == "" || c.To == "" {
		return nil
	}
	for _, thread := range [][]byte{delivery.Get("threadId"), row.Get("lastThreadId"), origin.Get("threadId")} {
		if c.ThreadID == nil && idText(thread) != "" {
			c.ThreadID = bytes.Clone(thread)
		}
	}
	if row.Has("updatedAt") {
		c.UpdatedAt = new(row.Int("updatedAt"))
	}
	return c
}

func firstText(texts ...string) string {
	for _, text := range texts {
		if text = strings.TrimSpace(text); text != "" {
			return text
		}
	}
	return ""
}

// idText spells an id that may be a JSON number or a string.
func idText(raw []byte) string {
	if jsontext.Value(raw).Kind() == '0' {
		return string(raw)
	}
	return strings.TrimSpace(frame.Unquote(raw))
}

// A message is one entry of a transcript.
type message struct {
	frame.Object
	meta frame.Object
}

func messageOf(raw []byte) message {
	m, meta := frame.Nested(raw, "__openclaw")
	return message{m, meta}
}

func messagesOf(page frame.Object) []message {
	var messages []message
	for _, item := range frame.Items(page.Get("messages")) {
		messages = append(messages, message{item, item.Object("__openclaw")})
	}
	return messages
}

func (m message) id() string { return cmp.Or(m.String("id"), m.meta.String("id")) }

// channelID is the chat's own id for the message. Only inbound messages have one.
func (m message) channelID() string { return idText(m.meta.Object("transport").Get("messageId")) }

// recorded is when the message entered the transcript, by the Gateway's clock.
func (m message) recorded() int64 { return cmp.Or(m.meta.Int("recordTimestampMs"), m.Int("timestamp")) }

func (m message) text() string {
	if text := m.String("content"); text != "" {
		return text
	}
	var parts []string
	for _, block := range frame.Items(m.Get("content")) {
		if text := block.String("text"); text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// attachments are the blocks that are not text, and then the media that came with the message.
func (m message) attachments() []any {
	found := []any{}
	for _, block := range frame.Items(m.Get("content")) {
		if block.Len() > 0 && block.String("type") != "text" {
			found = append(found, jsontext.Value(block.Raw()))
		}
	}
	addMedia := func(media any) { found = append(found, object{"type": "openclaw_media", "media": media}) }
	for _, media := range frame.Items(m.meta.Get("media")) {
		if media.Has("path") || media.Has("url") || media.Has("contentType") || media.Has("kind") {
			addMedia(jsontext.Value(media.Raw()))
		}
	}
	// OpenClaw 2026.7 keeps media in two lists.
	types := frame.Items(m.Get("MediaTypes"))
	for i, path := range frame.Items(m.Get("MediaPaths")) {
		media := object{"path": frame.Unquote(path.Raw())}
		if i < len(types) {
			media["contentType"] = frame.Unquote(types[i].Raw())
		}
		addMedia(media)
	}
	return found
}
