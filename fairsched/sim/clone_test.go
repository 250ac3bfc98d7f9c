package sim

import (
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/explain"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// meddled plays a seed, calling meddle before and after the step of every few
// events, and requires the decisions of an undisturbed run.
func meddled(t *testing.T, seed uint64, every int, meddle func(w *world, stepped bool)) {
	seed += CapacitySeeds * (seed % 2)
	history, all := newHistory(seed, 300), actions()
	w := newWorld(seed, false)
	for i, e := range history {
		w.happen(e, all)
		if i%every == 0 {
			meddle(w, false)
		}
		w.step()
		if i%every == 0 {
			meddle(w, true)
		}
	}
	w.calmDown()
	require.Empty(t, w.failure, "seed %d", seed)
	require.Equal(t, play(seed, history, false).result, w.result, "seed %d", seed)
}

func TestACloneSharesNothingAndDecidesAlike(t *testing.T) {
	for seed := range *seeds / 2 {
		meddled(t, seed, 11, func(w *world, _ bool) {
			twin := w.sched.Clone()
			theirs := reachable(w.sched)
			for at, path := range reachable(twin) {
				_, shared := theirs[at]
				require.False(t, shared, "seed %d: the clone shares %s", seed, path)
			}
			w.sched = twin
		})
	}
}

// reachable returns the address of everything changeable that the scheduler
// leads to, each with the name of a field that points at it.
func reachable(s *fairsched.Scheduler) map[uintptr]string {
	constant := map[reflect.Type]bool{
		reflect.TypeFor[*fair.Config](): true, reflect.TypeFor[*capacity.Config](): true, reflect.TypeFor[*policy.Queue](): true, reflect.TypeFor[time.Time](): true,
		reflect.TypeFor[fairsched.Settings](): true, reflect.TypeFor[*fairsched.KillCause](): true, reflect.TypeFor[*fairsched.GangFailure](): true,
		reflect.TypeFor[resource.Vector](): true, reflect.TypeFor[*resource.Vector](): true,
	}
	type visit struct {
		at   uintptr
		kind reflect.Type
	}
	found, seen := map[uintptr]string{}, map[visit]bool{}
	var walk func(v reflect.Value, name string)
	walk = func(v reflect.Value, name string) {
		kind := v.Kind()
		if !v.IsValid() || constant[v.Type()] {
			return
		}
		if kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
			if v.IsNil() || kind == reflect.Slice && v.Cap() == 0 || seen[visit{v.Pointer(), v.Type()}] {
				return
			}
			found[v.Pointer()], seen[visit{v.Pointer(), v.Type()}] = name, true
		}
		switch kind {
		case reflect.Pointer, reflect.Interface:
			walk(v.Elem(), name)
		case reflect.Struct:
			for field, value := range v.Fields() {
				walk(value, field.Name)
			}
		case reflect.Slice, reflect.Array, reflect.Map:
			for _, item := range v.Seq2() {
				walk(item, name)
			}
		default:
		}
	}
	walk(reflect.ValueOf(s), "the scheduler")
	return found
}

func TestAskingChangesNothing(t *testing.T) {
	var holders, outlooks, losses int
	for seed := range *seeds / 2 {
		meddled(t, seed, 13, func(w *world, stepped bool) {
			if !stepped {
				return
			}
			before := fingerprint(w.sched)
			defer func() { require.Equal(t, before, fingerprint(w.sched), "seed %d", seed) }()
			w.sched.Queues()
			w.sched.Reservations()
			for _, a := range w.apps {
				w.sched.Headroom(a.id)
				for _, e := range explain.In(w.settings.Types).Explanations(w.sched.Explain(a.id)) {
					require.NotEmpty(t, e.Remedy)
					holders, outlooks = holders+len(e.Holders), outlooks+len(e.Preemption)
				}
			}
			w.sched.ExplainQueue("root")
			source := *w.source
			f := w.sched.Forecast(w.randomConfig(), w.settings)
			*w.source = source
			require.False(t, f.CutShort, "seed %d", seed)
			losses += len(f.Losses)
		})
	}
	assert.Positive(t, min(holders, outlooks, losses))
}

// fingerprint sums up every number and address that the scheduler leads to.
func fingerprint(s *fairsched.Scheduler) (sum uint64) {
	type visit struct {
		at   uintptr
		kind reflect.Type
	}
	seen := map[visit]bool{}
	var walk func(v reflect.Value, place uint64)
	walk = func(v reflect.Value, place uint64) {
		place = place*0x9e3779b97f4a7c15 | 1
		switch kind := v.Kind(); {
		case v.CanInt():
			sum += place * uint64(v.Int())
		case v.CanUint():
			sum += place * v.Uint()
		case v.CanFloat():
			sum += place * math.Float64bits(v.Float())
		case kind == reflect.Bool && v.Bool():
			sum += place
		case kind == reflect.Interface:
			walk(v.Elem(), place)
		case kind == reflect.Pointer && !v.IsNil():
			if sum += place * uint64(v.Pointer()); !seen[visit{v.Pointer(), v.Type()}] {
				seen[visit{v.Pointer(), v.Type()}] = true
				walk(v.Elem(), uint64(v.Pointer()))
			}
		case kind == reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i), place+2*uint64(i))
			}
		case kind == reflect.Slice || kind == reflect.Array:
			for i := range v.Len() {
				walk(v.Index(i), place+2*uint64(i))
			}
		case kind == reflect.Map:
			for _, item := range v.Seq2() {
				walk(item, place)
			}
		}
	}
	walk(reflect.ValueOf(s), 0)
	return sum
}
