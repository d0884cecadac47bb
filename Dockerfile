FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json tsconfig.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# The default cache folder is then /var/cache/sair-graphql. A new volume takes its owner from the image.
ENV HOST=0.0.0.0 PORT=4000 XDG_CACHE_HOME=/var/cache
RUN install -d -o node -g node -m 700 /var/cache/sair-graphql
VOLUME /var/cache/sair-graphql
USER node
EXPOSE 4000
HEALTHCHECK CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
# Node itself is the first process, so that it gets SIGTERM.
ENTRYPOINT ["node", "dist/cli/main.js"]
