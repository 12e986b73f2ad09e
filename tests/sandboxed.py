"""Stands in for the browser's sandbox, for code that a test itself wrote."""

from floatlab.sandbox.jobs import run_job


def run_sandbox(page):
    """Run the job that the page asks for, in this process, and give the page its reports."""
    job, reports = page.status["sandbox_job"], []
    run_job(job["request"], reports.append)
    page.receive([(f"report:{job['id']}", report) for report in reports])
