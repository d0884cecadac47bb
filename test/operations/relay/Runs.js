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
