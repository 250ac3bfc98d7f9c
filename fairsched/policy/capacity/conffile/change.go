package conffile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Change is one call of the scheduler-conf API. Its parts are applied in the order of the fields.
type Change struct {
	Remove      []string
	Add, Update []QueueChange
	// Global has whole keys. An empty value unsets the key.
	Global map[string]string
}

// QueueChange names a queue in full. The keys of Params have neither the prefix nor the queue's
// name, and an empty value unsets the key.
type QueueChange struct {
	Queue  string
	Params map[string]string
}

// Apply returns a copy of the properties with the change made [ConfigurationUpdateAssembler].
// Only Parse can tell whether the outcome is a valid configuration.
func (c Change) Apply(properties map[string]string) (map[string]string, error) {
	next := draft{}
	maps.Copy(next, properties)
	for _, name := range c.Remove {
		if err := next.remove(name); err != nil {
			return nil, fmt.Errorf("queue %s cannot be removed: %w", name, err)
		}
	}
	for _, added := range c.Add {
		if err := next.add(added.Queue); err != nil {
			return nil, fmt.Errorf("queue %s cannot be added: %w", added.Queue, err)
		}
		next.set(prefix+added.Queue+".", added.Params)
	}
	for _, updated := range c.Update {
		if updated.Queue == "" {
			return nil, errors.New("an update-queue has no queue-name")
		}
		next.set(prefix+updated.Queue+".", updated.Params)
	}
	next.set("", c.Global)
	return next, nil
}

// draft is the properties while they are being changed.
type draft map[string]string

func (d draft) set(start string, params map[string]string) {
	for key, text := range params {
		if text == "" {
			delete(d, start+key)
		} else {
			d[start+key] = text
		}
	}
}

// siblings returns the list of children that the queue belongs in.
func (d draft) siblings(queue string) ([]string, error) {
	if parentOf(queue) == "" || lastPart(queue) == "" || strings.Contains(queue, ",") {
		return nil, errors.New("give the full name of one queue below root")
	}
	return (&value{Property: Property{Value: d[prefix+parentOf(queue)+".queues"]}}).list(), nil
}

func (d draft) setSiblings(queue string, siblings []string) {
	d.set(prefix+parentOf(queue)+".", map[string]string{"queues": strings.Join(siblings, ",")})
}

func (d draft) add(queue string) error {
	siblings, err := d.siblings(queue)
	if err != nil {
		return err
	}
	if slices.Contains(siblings, lastPart(queue)) {
		return errors.New("it exists already")
	}
	d.setSiblings(queue, append(siblings, lastPart(queue)))
	if len(siblings) == 0 {
		d.forgetOrdering(parentOf(queue))
	}
	return nil
}

func (d draft) remove(queue string) error {
	siblings, err := d.siblings(queue)
	if err != nil {
		return err
	}
	if !slices.Contains(siblings, lastPart(queue)) {
		return errors.New("there is no such queue")
	}
	siblings = slices.DeleteFunc(siblings, func(name string) bool { return name == lastPart(queue) })
	d.setSiblings(queue, siblings)
	maps.DeleteFunc(d, func(key, _ string) bool { return strings.HasPrefix(key, prefix+queue+".") })
	if len(siblings) == 0 {
		d.forgetOrdering(parentOf(queue))
	}
	return nil
}

// forgetOrdering is for a queue that turns from a leaf into a parent or back, as no ordering suits both.
func (d draft) forgetOrdering(queue string) { delete(d, prefix+queue+".ordering-policy") }
