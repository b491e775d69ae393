"""Tables, figures and the HTML report: functions of stored results, which never simulate."""
