# Elasticsearch's search_after: the cursor is the last hit's `sort` array, sent back as JSON.
sources:
  search:
    url: https://search.example.com:9200
    auth:
      header: {Authorization: "ApiKey ${env:ELASTIC_API_KEY}"}
    streams:
      orders:
        path: orders/_search
        query: {allow_partial_search_results: false}
        body:
          size: 1000
          query: {range: {updated_at: {gte: "${since}"}}}
          sort: [{updated_at: asc}, {order_id: asc}]  # the last field must be unique
          search_after: ${cursor}
        records: hits.hits
        key: _id
        paginate: {type: cursor, next: "hits.hits[-1].sort"}
        incremental: {field: _source.updated_at, start: "2000-01-01T00:00:00Z"}
        flatten: _source
