package yarnid

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextFormsMatchHadoop(t *testing.T) {
	app := App{1700000000000, 1}
	attempt := Attempt{app, 1}

	require.Equal(t, "application_1700000000000_0001", app.String())
	gotApp, err := ParseApp(app.String())
	require.NoError(t, err)
	require.Equal(t, app, gotApp)

	require.Equal(t, "appattempt_1700000000000_0001_000001", attempt.String())
	gotAttempt, err := ParseAttempt(attempt.String())
	require.NoError(t, err)
	require.Equal(t, attempt, gotAttempt)

	for text, id := range map[string]Container{
		"container_1700000000000_0001_01_000002":     {attempt, 2},
		"container_e03_1700000000000_0001_01_000002": {attempt, 3<<40 | 2},
	} {
		require.Equal(t, text, id.String())
		got, err := ParseContainer(text)
		require.NoError(t, err)
		require.Equal(t, id, got)
	}
}

func TestMalformedIdsAreRefusedWithAnExample(t *testing.T) {
	for _, text := range []string{"", "application_1", "application_1_-2", "application_1_2_3", "application_1_2147483648", "job_1_2"} {
		_, err := ParseApp(text)
		require.ErrorContains(t, err, "such as application_", text)
	}
	_, err := ParseAttempt("appattempt_1_2")
	require.ErrorContains(t, err, "such as appattempt_")
	_, err = ParseContainer("container_ex_1_2_3_4")
	require.ErrorContains(t, err, "such as container_")
}
