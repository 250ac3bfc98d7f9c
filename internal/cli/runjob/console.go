package runjob

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/fairisle/fairisle/internal/text/display"
)

// maxLine is the most of an unfinished line that is kept back.
const maxLine = 1 << 20

// console is where the output of all copies, and the AM's own news, meet.
type console struct{ stdout, stderr *stream }

func newConsole(stdout, stderr io.Writer, abort context.CancelCauseFunc) *console {
	return &console{&stream{out: stdout, abort: abort}, &stream{out: stderr, abort: abort}}
}

func (c *console) say(format string, args ...any) {
	c.stderr.write([]byte("fairisle: " + display.Paragraph(fmt.Sprintf(format, args...)) + "\n"))
}

// stream takes writes from many goroutines, and ends the job if one fails, as a
// closed pipe ends a local command.
type stream struct {
	mu    sync.Mutex
	out   io.Writer
	abort context.CancelCauseFunc
}

func (s *stream) write(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.out.Write(data); err != nil {
		s.abort(err)
	}
}

// lineWriter passes on whole lines, each behind the prefix, so that copies do
// not write into each other's. Without a prefix it passes bytes on as they are.
type lineWriter struct {
	out     *stream
	prefix  string
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	if w.prefix == "" {
		w.out.write(data)
		return len(data), nil
	}
	var whole []byte
	for line := range bytes.Lines(data) {
		w.partial = append(w.partial, line...)
		if bytes.HasSuffix(line, []byte("\n")) || len(w.partial) > maxLine {
			whole = w.endLine(whole)
		}
	}
	if len(whole) > 0 {
		w.out.write(whole)
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.out.write(w.endLine(nil))
	}
}

func (w *lineWriter) endLine(lines []byte) []byte {
	lines = fmt.Appendf(lines, "%s%s\n", w.prefix, bytes.TrimSuffix(w.partial, []byte("\n")))
	w.partial = w.partial[:0]
	return lines
}
