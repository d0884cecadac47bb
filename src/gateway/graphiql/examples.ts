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
    edges {
      node {
        id
        status
        params { solverName }
        summary { accepted rejected errors }
      }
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
      edges {
        node { problemId accepted verdict }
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

const SOLVERS = `# Which solver is best, and what did it cost?
# Each Run not read before takes an API call.
query Solvers {
  solvers(runs: 50) {
    hasOlderRuns
    solvers {
      name
      sha256
      summary { acceptanceRate accepted }
      credits
    }
  }
}`;

const UNTRIED = `# What is left to run? Give Create the first
# "maxProblems" ids of a solver's "untried".
query Untried {
  usage {
    preflight(problemCount: 1) { maxProblems }
  }
  solvers(runs: 50) {
    solvers {
      name
      coverage(setId: "hard2") { untried }
    }
  }
}`;

const PREFLIGHT = `# Would a Run of these problems fit now?
# Asking spends no credits.
query Preflight {
  usage {
    preflight(problemCount: 5) {
      fits
      creditsRequired
      obstacles { message retryAt }
    }
  }
  problems(setId: "hard2", first: 5) {
    edges {
      node { problemId lhsText rhsText }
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
  return [
    { query: OVERVIEW },
    withVariables(FAILURES, { id }),
    withVariables(CHANGES, { id, earlierId: demo?.earlierRunId ?? "" }),
    { query: SOLVERS },
    { query: UNTRIED },
    { query: PREFLIGHT },
    withVariables(CREATE, { input }),
    withVariables(WATCH, { id: demo?.liveRunId ?? "" }),
  ];
}
