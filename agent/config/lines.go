package config

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// lineOf finds the line of a value under a key, or with no value that of the key. It is 0 if there is none.
func lineOf(file []byte, key []string, value string) (line int) {
	var (
		parser unstable.Parser
		table  []string
		visit  func(node *unstable.Node, at []string) []string
	)
	found := func(node *unstable.Node) {
		if line == 0 {
			line = 1 + bytes.Count(file[:node.Raw.Offset], []byte("\n"))
		}
	}
	// visit returns the key that the node leads to.
	visit = func(node *unstable.Node, at []string) []string {
		switch node.Kind {
		case unstable.Table, unstable.ArrayTable, unstable.KeyValue:
			for parts := node.Key(); parts.Next(); {
				if at = append(slices.Clip(at), string(parts.Node().Data)); value == "" && slices.Equal(at, key) {
					found(parts.Node())
				}
			}
			if node.Kind == unstable.KeyValue {
				visit(node.Value(), at)
			}
		case unstable.Array, unstable.InlineTable:
			for children := node.Children(); children.Next(); {
				visit(children.Node(), at)
			}
		case unstable.String:
			if string(node.Data) == value && slices.Equal(at, key) {
				found(node)
			}
		}
		return at
	}
	for parser.Reset(file); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(node, table)
		} else {
			table = visit(node, nil)
		}
	}
	return line
}
