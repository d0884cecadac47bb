/** What makes the examples run as they stand against the demo. */
export interface DemoFacts {
  key: string;
  finishedRunId: string;
  liveRunId: string;
  problemIds: string[];
  model: string;
}

export interface Example {
  query: string;
  variables?: string;
}

const OVERVIEW = `# Run this with the play button, or Ctrl-Enter.
# The other tabs walk the loop, from left to right.
query Overview {
  usage {
    credits { available dailyAllowance resetsAt }
  }
  runs(first: 10) {
    edges {
      node {
        id
        status
        summary { accepted rejected errors }
        credits { chargeSoFar }
      }
    }
    pageInfo { hasNextPage endCursor }
  }
}`;

const PROBLEMS = `# 1. Pick problems.
query Problems {
  problems(setId: "hard2", first: 5) {
    edges { node { problemId record } }
    pageInfo { hasNextPage endCursor }
  }
}`;

const PREFLIGHT = `# 2. Ask whether the Run fits. This spends nothing.
query Preflight {
  usage {
    preflight(problemCount: 5, solverBytes: 12000) {
      fits
      creditsRequired
      maxProblems
      obstacles { code message retryAt }
    }
  }
}`;

const CREATE = `# 3. Create it from the variables below. With a real key, this spends credits.
mutation Create($input: CreateRunInput!) {
  createRun(input: $input) {
    runId
    usage { credits { available reserved } }
  }
}`;

const WATCH = `# 4. Follow it to its end. Put its runId in the variables below.
subscription Watch($id: ID!) {
  runUpdated(id: $id) {
    status
    progress { completedProblems totalProblems }
    summary { accepted rejected errors }
    credits { held chargeSoFar charged }
  }
}`;

const RESULTS = `# 5. Read what happened. A verdict is only the solver's claim:
# the summary counts what the judge accepted.
query Results($id: ID!) {
  run(id: $id) {
    summary { accepted rejected errors }
    results(first: 10) {
      totalCount
      edges {
        node {
          problem { lhsText rhsText }
          verdict
          elapsedMs
          errorSnippet
        }
      }
    }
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
  return [
    { query: OVERVIEW },
    { query: PROBLEMS },
    { query: PREFLIGHT },
    withVariables(CREATE, { input }),
    withVariables(WATCH, { id: demo?.liveRunId ?? "" }),
    withVariables(RESULTS, { id: demo?.finishedRunId ?? "" }),
  ];
}
