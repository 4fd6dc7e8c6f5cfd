// What the agent has told us. These defaults hold when there is no agent.

export const settings = {
  maxTabs: 200,
  /** @type {string[]} sessions that have a client, whether or not they have tabs */
  connected: [],
};
