apiVersion: v2
name: daybreak
description: SQL views of a PostgreSQL database that are current within milliseconds of each commit
version: 0.1.0
