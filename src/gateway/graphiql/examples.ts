/** What makes the examples run as they stand against the demo. */
export interface DemoFacts {
  key: string;
  finishedRunId: string;
  earlierRunId: string;
  liveRunId: string;
  problemIds: string[];
  model: string;
}

export interface Example {
  query: string;
  variables?: string;
}

// In a window of 1280 px, the editor shows about 48 characters of a line.

const OVERVIEW = `# Press Play, or Ctrl-Enter. Each of the other
# tabs answers a question about these Runs.
query Overview {
  usage {
    credits { available dailyAllowance }
  }
  runs(first: 10) {
    nodes {
      id
      status
      params { solverName }
      summary { accepted rejected errors }
    }
  }
}`;

const FAILURES = `# Which problems failed? Put a Run's id in the
# variables. The verdict is only the solver's
# claim: "accepted" is the judge's answer, or
# null when that can't be established.
query Failures($id: ID!) {
  run(id: $id) {
    unsolvedProblemIds
    results {
      nodes {
        problemId
        accepted
        outcome
        judgeStatus
        verdict
      }
    }
  }
}`;

const CHANGES = `# What did a new solver fix, and what did it
# break? Put two Runs' ids in the variables.
query Changes($id: ID!, $earlierId: ID!) {
  run(id: $id) {
    comparedWith(runId: $earlierId) {
      problemId
      change
    }
  }
}`;

const SOLVERS = `# Which solver is best on a set? Go by
# "accepted", and then by the rate, so that
# 1 of 1 doesn't beat 95 of 100. The Archive
# tab says what the first answer can cost.
query Solvers($setId: ID!) {
  solvers(runs: null) {
    solvers {
      name
      track
      allowedModels
      score(setId: $setId) {
        accepted
        problems
        acceptanceRate
      }
      credits
    }
  }
}`;

const UNSOLVED = `# Which problems of a set has none of your
# solvers solved?
query Unsolved($setId: ID!) {
  problems(setId: $setId, solved: false) {
    totalCount
    nodes { problemId lhsText rhsText }
  }
}`;

const PROBLEM = `# What happened to one problem, newest first?
# Put its id in the variables.
query Problem($id: ID!) {
  results(where: { problemId: $id }) {
    nodes {
      outcome
      judgeStatus
      errorSnippet
      run { id params { solverName } }
    }
  }
}`;

const SLOWEST = `# Which results took longest, in all your Runs?
query Slowest {
  results(orderBy: SLOWEST, first: 10) {
    nodes {
      problemId
      elapsedMs
      outcome
      run { id params { solverName } }
    }
  }
}`;

const UNTRIED = `# What is left to run, and would it fit now?
# Give Create the first "maxProblems" ids of a
# solver's "untried". Asking spends no credits.
query Untried($setId: ID!) {
  usage {
    preflight(problemCount: 5) {
      fits
      maxProblems
      obstacles { message retryAt }
    }
  }
  solvers(runs: null) {
    solvers {
      name
      coverage(setId: $setId) { untried }
    }
  }
}`;

const CREATE = `# With a real key, this spends credits.
# It creates a Run from the variables below.
# "Solver file", above, fills in solverCode.
mutation Create($input: CreateRunInput!) {
  createRun(input: $input) {
    runId
    usage { credits { available reserved } }
  }
}`;

const WATCH = `# Follow a Run to its end.
# Put its id in the variables.
subscription Watch($id: ID!) {
  runUpdated(id: $id) {
    status
    progress { completedProblems fraction }
    summary { accepted rejected errors }
    usage { promptTokens completionTokens }
    credits { held chargeSoFar charged }
  }
}`;

const ARCHIVE = `# Each finished Run is read once and archived.
# How many API calls would the rest take?
# Asking takes two at most.
query Archive {
  archive {
    runsRead
    runsTotal
    callsToComplete
    isComplete
  }
}`;

const SYNC = `# Read all that the archive lacks. It spends
# API calls, and no credits. Stop loses nothing.
subscription Sync {
  syncArchive { runsRead runsTotal isComplete }
}`;

export function examples(demo: DemoFacts | undefined): Example[] {
  const withVariables = (query: string, variables: object) => ({
    query,
    variables: JSON.stringify(variables, null, 2),
  });
  const input = {
    solverName: "my-solver",
    solverCode: "# Your solver's source goes here.\n",
    allowedModels: demo ? [demo.model] : [],
    // Empty outside the demo, so that a stray click can't spend credits.
    problemIds: demo?.problemIds ?? [],
  };
  const id = demo?.finishedRunId ?? "";
  const setId = "hard2";
  return [
    { query: OVERVIEW },
    withVariables(FAILURES, { id }),
    withVariables(CHANGES, { id, earlierId: demo?.earlierRunId ?? "" }),
    withVariables(SOLVERS, { setId }),
    withVariables(UNSOLVED, { setId }),
    withVariables(PROBLEM, { id: demo?.problemIds[0] ?? "" }),
    { query: SLOWEST },
    withVariables(UNTRIED, { setId }),
    withVariables(CREATE, { input }),
    withVariables(WATCH, { id: demo?.liveRunId ?? "" }),
    { query: ARCHIVE },
    { query: SYNC },
  ];
}
