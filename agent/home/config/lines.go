package config

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// lineOf finds the line of a value under a key, or with no value that of the key. It is 0 if there is none.
func lineOf(file []byte, key []string, value string) int {
	var (
		parser unstable.Parser
		table  []string
	)
	search := lineSearch{key: key, value: value}
	for parser.Reset(file); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			search.visit(node, table)
		} else {
			table = search.visit(node, nil)
		}
	}
	if len(search.offsets) == 0 {
		return 0
	}
	return 1 + bytes.Count(file[:search.offsets[0]], []byte("\n"))
}

type lineSearch struct {
	key     []string
	value   string
	offsets []uint32 // of the matches
}

// visit looks through a node that is under the key at, and returns the key that the node leads to.
func (s *lineSearch) visit(node *unstable.Node, at []string) []string {
	switch node.Kind {
	case unstable.Table, unstable.ArrayTable, unstable.KeyValue:
		for parts := node.Key(); parts.Next(); {
			at = append(slices.Clip(at), string(parts.Node().Data))
			s.compare(parts.Node(), at, "")
		}
		if node.Kind == unstable.KeyValue {
			s.visit(node.Value(), at)
		}
	case unstable.Array, unstable.InlineTable:
		for children := node.Children(); children.Next(); {
			s.visit(children.Node(), at)
		}
	case unstable.String:
		s.compare(node, at, string(node.Data))
	}
	return at
}

func (s *lineSearch) compare(node *unstable.Node, at []string, value string) {
	if value == s.value && slices.Equal(at, s.key) {
		s.offsets = append(s.offsets, node.Raw.Offset)
	}
}
