package scenario

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

func (w *world) playLines(lines []line) {
	for _, l := range lines {
		w.line = l.number
		words := make([]string, len(l.words))
		for i, word := range l.words {
			words[i] = os.Expand(word, w.variable)
		}
		w.note("%s", strings.Join(words, " "))
		switch words[0] {
		case "repeat":
			for range count(words[1]) {
				w.playLines(l.body)
			}
		case "together":
			w.together = true
			w.playLines(l.body)
			w.together = false
		default:
			if len(l.body) > 0 {
				failf("%s takes no indented lines", words[0])
			}
			w.command(words[0], words[1:])
		}
		w.settle()
	}
}

func (w *world) variable(name string) string {
	value, ok := w.variables[name]
	if !ok {
		failf("$%s is not bound", name)
	}
	return value
}

func (w *world) bind(variables, values string) {
	left, right := names(variables), strings.Split(values, ",")
	if len(left) != len(right) || values == "" {
		failf("%s cannot stand for %q", variables, values)
	}
	for i, name := range left {
		w.variables[name] = right[i]
	}
}

func (w *world) command(verb string, args []string) {
	if !w.setUp(verb, args) && !w.nodeEvent(verb, args) && !w.appEvent(verb, args) && !w.control(verb, args) {
		failf("there is no command %q", verb)
	}
}

func (w *world) setUp(verb string, args []string) bool {
	switch verb {
	case "set":
		w.set(args[0], args[1])
	case "preemption":
		w.enablePreemption(args)
	case "queue":
		w.declareQueues(args)
	case "user":
		w.describe(w.file.declare("user", args[0]), args[1:])
	case "allocations":
		w.describe(w.file, args)
	case "capacity":
		w.setProperties(args)
	case "lend":
		w.sched().SetExclusive(args[0], false)
	case "reload":
		if postponed := w.sched().Reload(w.allocations()); len(postponed) > 0 {
			panic(failure{message: fmt.Sprint("the reload left out ", postponed), refusal: true})
		}
	default:
		return false
	}
	return true
}

func (w *world) nodeEvent(verb string, args []string) bool {
	switch verb {
	case "node":
		w.addNodes(args)
	case "lose":
		w.loseNode(w.node(args[0]))
	case "silence", "hear":
		w.node(args[0]).silent = verb == "silence"
	case "drain":
		w.setDraining(w.node(args[0]), true)
	case "resize":
		w.resizeNode(args)
	case "stops":
		w.setStops(args)
	case "exit":
		for _, c := range w.choose(args) {
			w.exit(c)
		}
	default:
		return false
	}
	return true
}

func (w *world) appEvent(verb string, args []string) bool {
	switch verb {
	case "app":
		for _, name := range names(args[0]) {
			w.submit(name, args[1:])
		}
	case "ask":
		w.ask(w.app(args[0]), args[1:])
	case "run":
		w.run(w.app(args[0]), args[1:])
	case "cancel":
		w.cancel(w.app(args[0]), args[1:])
	case "blacklist":
		a := w.app(args[0])
		a.blacklist = append(a.blacklist, args[1])
		accepted(w.scheduler.UpdateBlacklist(a.attempt.App, args[1:], nil))
	case "away", "back":
		w.app(args[0]).away = verb == "away"
	case "release":
		for _, c := range w.choose(args) {
			w.release(c)
		}
	case "yield":
		w.yield(w.app(args[0]))
	case "withdraw":
		_, err := w.scheduler.WithdrawGangMembers(w.app(args[0]).attempt.App, args[1], count(append(args, "-1")[2]))
		accepted(err)
	case "move":
		_, err := w.scheduler.Move(w.app(args[0]).attempt.App, args[1])
		accepted(err)
	case "restart":
		w.restart(w.app(args[0]))
	case "finish":
		for _, name := range names(args[0]) {
			w.end(w.app(name), finished)
		}
	default:
		return false
	}
	return true
}

func (w *world) control(verb string, args []string) bool {
	switch verb {
	case "wait":
		w.waitUntil(w.now.Add(duration(args[0])))
	case "at":
		w.waitUntil(w.start.Add(duration(args[0])))
	case "expect":
		w.require(w.expectationOf(args))
	case "within":
		e := w.expectationOf(args[1:])
		w.passTime(w.now.Add(duration(args[0])), func() bool { return w.unmet(e) == "" })
		w.require(e)
	case "always":
		w.always = append(w.always, w.expectationOf(args))
	case "lift":
		w.always = nil
	case "let":
		w.bind(args[0], w.measure(args[1], args[2]))
	case "bind":
		w.bind(args[0], args[1])
	case "refused":
		f := caught(func() { w.command(args[1], args[2:]) })
		if f == nil || !f.refusal || !strings.Contains(f.message, args[0]) {
			failf("expected a refusal that mentions %q, and got %v", args[0], f)
		}
	default:
		return false
	}
	return true
}

// choose reads APP N [WHICH], and returns the oldest such workers.
func (w *world) choose(words []string) []*container {
	opts := options(words[2:], "on", "size", "running", "warned", "stopping", "gone")
	wanted := running
	for _, s := range []state{stopping, gone} {
		if _, ok := opts[string(s)]; ok {
			wanted = s
		}
	}
	_, warned := opts["warned"]
	found := slices.DeleteFunc(w.containersOf(w.app(words[0]), wanted), func(c *container) bool {
		return c.am || warned == c.warnedAt.IsZero() ||
			opts["on"] != "" && c.node.Host != opts["on"] ||
			opts["size"] != "" && c.size != w.size(opts["size"], 1)
	})
	if len(found) < count(words[1]) {
		failf("%s has only %d such containers", words[0], len(found))
	}
	return found[:count(words[1])]
}
