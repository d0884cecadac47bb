import { graphql } from "relay-runtime";

export const refetchableRun = graphql`
  fragment Runs_run on Run @refetchable(queryName: "RunsRefetchQuery") {
    status
    progress { fraction }
  }
`;

export const paginatedHistory = graphql`
  fragment Runs_history on Query
  @refetchable(queryName: "RunsPageQuery")
  @argumentDefinitions(first: { type: "Int", defaultValue: 2 }, after: { type: "String" }) {
    runs(first: $first, after: $after) @connection(key: "History_runs") {
      edges { node { id ...Runs_run } }
    }
  }
`;

export const liveRun = graphql`
  subscription RunsSubscription($id: ID!) {
    runUpdated(id: $id) { ...Runs_run }
  }
`;

// This one and the next take `updateHistory` as their updater.
export const newestRuns = graphql`
  subscription RunsNewestSubscription {
    runsUpdated(first: 2) { edges { runId node { id ...Runs_run } } pageInfo { hasNextPage } }
  }
`;

export const creation = graphql`
  mutation RunsCreateMutation($input: CreateRunInput!) {
    createRun(input: $input) { run { id ...Runs_run } }
  }
`;

export const results = graphql`
  query RunsResultsQuery($first: Int) {
    run(id: "a") { results(first: $first) { nodes { problemId } } }
  }
`;

export const solverNames = graphql`
  query RunsNamesQuery {
    solvers { solvers { solverId name } }
  }
`;

export const solverTotals = graphql`
  query RunsTotalsQuery($runs: Int) {
    all: solvers { solvers { solverId summary { accepted } } }
    recent: solvers(runs: $runs) { solvers { solverId summary { accepted } } }
  }
`;
