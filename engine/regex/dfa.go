package regex

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa runs a program from a given start. Its states are made as the text first needs them.
type dfa struct {
	program *syntax.Prog
	states  []state
	ascii   []move // by state and byte
	others  map[edge]move
	known   map[string]move
	starts  [len(contexts)]move
	barren  [256]bool // bytes at which no match can start, whatever is before them
	full    bool      // it has outgrown its limit, and must not be used
	visited []bool
}

// state is the threads that are alive, in order of preference, before any empty step is taken.
type state struct {
	threads []uint32
	before  int // in contexts
}

// contexts has a character of each kind that ^, $ and \b can tell apart. -1 is the edge of the text.
var contexts = [...]rune{-1, '\n', 'a', ' '}

func contextOf(r rune) int {
	switch {
	case r == '\n':
		return 1
	case syntax.IsWordChar(r):
		return 2
	}
	return 3
}

// move is a state's number, doubled, plus one if a match ended before the character that led to it. 0 is not yet known.
type move int32

const (
	dead       = 1 // the state with no threads
	mostMoves  = 1 << 14
	mostStates = 512
)

type edge struct {
	from move
	by   rune
}

func newDFA(program *syntax.Prog) *dfa {
	d := &dfa{program: program, others: map[edge]move{}, known: map[string]move{}, visited: make([]bool, len(program.Inst))}
	d.states, d.ascii = make([]state, dead+1), make([]move, (dead+1)*utf8.RuneSelf)
	for context := range contexts {
		d.starts[context] = d.numbered(state{[]uint32{uint32(program.Start)}, context})
	}
	for c := range rune(utf8.RuneSelf) {
		d.barren[c] = !slices.ContainsFunc(d.starts[:], func(start move) bool { return d.step(start, c) != dead<<1 })
	}
	return d
}

func (d *dfa) numbered(s state) move {
	if len(s.threads) == 0 {
		return dead << 1
	}
	key, _ := binary.Append([]byte{byte(s.before)}, binary.LittleEndian, s.threads)
	if d.known[string(key)] == 0 {
		if d.full = d.full || len(d.states) == mostStates; d.full {
			return dead << 1
		}
		d.known[string(key)] = move(len(d.states)) << 1
		d.states, d.ascii = append(d.states, s), append(d.ascii, make([]move, utf8.RuneSelf)...)
	}
	return d.known[string(key)]
}

// step works out a move. A match ends the threads that are preferred less.
func (d *dfa) step(from move, r rune) move {
	s := d.states[from>>1]
	context := syntax.EmptyOpContext(contexts[s.before], r)
	next, matched := state{before: contextOf(r)}, move(0)
	clear(d.visited)
	var follow func(uint32)
	follow = func(at uint32) {
		if d.visited[at] || matched == 1 {
			return
		}
		d.visited[at] = true
		switch inst := &d.program.Inst[at]; inst.Op {
		case syntax.InstFail:
		case syntax.InstMatch:
			matched = 1
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out)
			follow(inst.Arg)
		case syntax.InstEmptyWidth, syntax.InstCapture, syntax.InstNop:
			if inst.Op != syntax.InstEmptyWidth || syntax.EmptyOp(inst.Arg)&^context == 0 {
				follow(inst.Out)
			}
		default:
			if r >= 0 && inst.MatchRune(r) {
				next.threads = append(next.threads, inst.Out)
			}
		}
	}
	for _, at := range s.threads {
		follow(at)
	}
	return d.numbered(next) | matched
}

// skip returns the first place from start on at which a match might start.
func (d *dfa) skip(s []byte, start int) int {
	for start < len(s) && d.barren[s[start]] {
		start++
	}
	return start
}

// run returns where the match at start ends, or -1, and how far it read.
func (d *dfa) run(s []byte, start int) (end, at int) {
	now := d.starts[0]
	if start > 0 { // no byte of a longer character is part of a word
		now = d.starts[contextOf(rune(s[start-1]))]
	}
	for end, at = -1, start; now>>1 != dead; {
		size := 1
		if at < len(s) && s[at] < utf8.RuneSelf {
			place := int(now>>1)*utf8.RuneSelf + int(s[at])
			if d.ascii[place] == 0 {
				next := d.step(now, rune(s[at])) // which may move the table
				d.ascii[place] = next
			}
			now = d.ascii[place]
		} else {
			now, size = d.otherMove(now, s[at:])
		}
		if now&1 == 1 {
			end = at
		}
		at += size
	}
	return end, at
}

// otherMove is the move by a character that is not ASCII, or by the end of the text.
func (d *dfa) otherMove(from move, rest []byte) (move, int) {
	r, size := utf8.DecodeRune(rest)
	if size == 0 {
		r = -1
	}
	e := edge{from &^ 1, r}
	to := d.others[e]
	if to == 0 {
		if len(d.others) == mostMoves {
			clear(d.others)
		}
		to = d.step(from, r)
		d.others[e] = to
	}
	return to, size
}
