package conffile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
)

const appNameKey = "yarn.scheduler.queue-placement-rules.app-name"

// readMappings reads the rules of the format in force, and checks their targets.
func (p *parser) readMappings() {
	c := p.config
	c.OverrideQueue = p.get(prefix + "queue-mappings-override.enable").bool(false)
	format, inline, file := p.get(prefix+"mapping-rule-format"), p.get(prefix+"mapping-rule-json"), p.get(prefix+"mapping-rule-json-file")
	users, apps := p.get(prefix+"queue-mappings"), p.get(appNameKey)
	var origins, idle []*value
	add := func(v *value, rules []capacity.Mapping) {
		c.Mappings, origins = append(c.Mappings, rules...), append(origins, slices.Repeat([]*value{v}, len(rules))...)
	}
	switch strings.ToLower(format.text()) {
	case "", "legacy":
		add(users, legacyMappings(users, userMapping))
		add(apps, legacyMappings(apps, appMapping))
		idle = []*value{inline, file}
	case "json":
		if idle = []*value{users, apps}; inline.text() != "" {
			add(inline, jsonMappings(inline, []byte(inline.Value)))
		} else if file.text() != "" {
			add(file, p.fileMappings(file))
		}
	default:
		format.fail("%.100q is neither legacy nor json", format.text())
	}
	for _, v := range idle {
		if v.text() != "" {
			v.warn("it does nothing, because mapping-rule-format chooses the other format")
		}
	}
	for i, err := range c.CheckMappings() {
		m := &c.Mappings[i]
		if err != nil {
			origins[i].fail("the mapping %s cannot work: %v", m.Text, err)
		}
		for part := range strings.SplitSeq(m.Target, ".") {
			if err == nil && strings.Contains(part, "%") && !slices.Contains(capacity.Variables(), part) {
				origins[i].warn("%.100s in the mapping %s is no variable, and stands for itself%s", part, m.Text, didYouMean(part, capacity.Variables()))
			}
		}
	}
}

// fieldsOf splits at colons, and drops empty fields as Hadoop does.
func fieldsOf(item string) []string {
	fields := strings.Split(item, ":")
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return slices.DeleteFunc(fields, func(field string) bool { return field == "" })
}

// legacyForm reads the subject of a rule from its fields, or returns the form that it should have.
type legacyForm func(fields []string) (subject capacity.Subject, expected string)

func legacyMappings(v *value, form legacyForm) (rules []capacity.Mapping) {
	for _, item := range v.list() {
		fields := fieldsOf(item)
		subject, expected := form(fields)
		if expected != "" {
			v.fail("%.200q is not of the form %s", item, expected)
			continue
		}
		rules = append(rules, capacity.Mapping{
			Text: item, Subject: subject, Matches: fields[len(fields)-2],
			Action: capacity.Place, Target: fields[len(fields)-1], Create: true, Fallback: capacity.PlaceDefault,
		})
	}
	return rules
}

func userMapping(fields []string) (capacity.Subject, string) {
	switch {
	case len(fields) != 3 || fields[0] != "u" && fields[0] != "g":
		return 0, "u:USER:QUEUE or g:GROUP:QUEUE"
	case fields[0] == "g":
		return capacity.Group, ""
	case fields[1] == "%user":
		return capacity.Everyone, ""
	}
	return capacity.User, ""
}

func appMapping(fields []string) (capacity.Subject, string) {
	switch {
	case len(fields) != 2:
		return 0, "NAME:QUEUE"
	case fields[0] == "%application":
		return capacity.Everyone, ""
	}
	return capacity.Application, ""
}

func (p *parser) fileMappings(v *value) []capacity.Mapping {
	if p.ReadFile == nil {
		v.fail("no file can be read here; put the rules in mapping-rule-json")
		return nil
	}
	data, err := p.ReadFile(v.text())
	if err != nil {
		v.fail("%v", err)
		return nil
	}
	return jsonMappings(v, data)
}

// jsonRule is one rule of the JSON format [MappingRuleCreator].
type jsonRule struct {
	Type            string          `json:"type"`
	Matches         string          `json:"matches"`
	Policy          string          `json:"policy"`
	ParentQueue     string          `json:"parentQueue"`
	FallbackResult  string          `json:"fallbackResult"`
	Create          json.RawMessage `json:"create"`
	Value           string          `json:"value"`
	CustomPlacement string          `json:"customPlacement"`
}

func jsonMappings(v *value, data []byte) (rules []capacity.Mapping) {
	var file struct {
		Rules []jsonRule `json:"rules"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		v.fail(`the rules are not JSON of the form {"rules":[...]}: %v`, err)
		return nil
	}
	for i, rule := range file.Rules {
		m := capacity.Mapping{Text: fmt.Sprintf("rule %d (%.30s %.100s, %.30s)", i+1, rule.Type, rule.Matches, rule.Policy), Matches: rule.Matches}
		for _, read := range []func(*capacity.Mapping) string{rule.subject, rule.action, rule.fallback} {
			if problem := read(&m); problem != "" {
				v.fail("rule %d: %s", i+1, problem)
			}
		}
		if m.Subject == capacity.Application && m.Matches == "*" {
			v.warn(`rule %d matches only an application named *; to match all, use the type "user"`, i+1)
		}
		if !v.bad {
			rules = append(rules, m)
		}
	}
	return rules
}

func (r *jsonRule) subject(m *capacity.Mapping) (problem string) {
	switch {
	case r.Matches == "":
		return "matches is missing"
	case r.Type == "user" && r.Matches == "*":
		m.Subject = capacity.Everyone
	case r.Type == "user":
		m.Subject = capacity.User
	case r.Type == "group" && r.Matches == "*":
		return "* cannot stand for a group"
	case r.Type == "group":
		m.Subject = capacity.Group
	case r.Type == "application":
		m.Subject = capacity.Application
	default:
		return fmt.Sprintf("the type %.100q is none of user, group and application", r.Type)
	}
	return ""
}

func (r *jsonRule) action(m *capacity.Mapping) (problem string) {
	belowParent := map[string]string{
		"user": "%user", "primaryGroup": "%primary_group", "secondaryGroup": "%secondary_group", "applicationName": "%application",
		"primaryGroupUser": "%primary_group.%user", "secondaryGroupUser": "%secondary_group.%user",
	}
	m.Action = capacity.Place
	switch r.Policy {
	case "reject":
		m.Action = capacity.Reject
	case "specified":
		m.Target = "%specified"
	case "defaultQueue":
		m.Target = "%default"
	case "custom":
		if m.Target = r.CustomPlacement; m.Target == "" {
			return "the policy custom needs customPlacement"
		}
	case "setDefaultQueue":
		if m.Action, m.Target = capacity.SetDefault, r.Value; m.Target == "" {
			return "the policy setDefaultQueue needs a value"
		}
	default:
		if m.Target = belowParent[r.Policy]; m.Target == "" {
			return fmt.Sprintf("there is no policy %.100q", r.Policy)
		}
		if r.ParentQueue != "" {
			m.Target = r.ParentQueue + "." + m.Target
		}
	}
	return ""
}

func (r *jsonRule) fallback(m *capacity.Mapping) (problem string) {
	// Hadoop's JSON reader takes the words in quotes too.
	switch create := strings.Trim(string(r.Create), `"`); create {
	case "", "null", "true":
		m.Create = true
	case "false":
	default:
		return fmt.Sprintf("create is %.100s, which is neither true nor false", create)
	}
	switch r.FallbackResult {
	case "", "skip":
		m.Fallback = capacity.Skip
	case "placeDefault":
		m.Fallback = capacity.PlaceDefault
	case "reject":
		m.Fallback = capacity.Reject
	default:
		return fmt.Sprintf("the fallbackResult %.100q is none of skip, placeDefault and reject", r.FallbackResult)
	}
	return ""
}
