// java Describe.java URL EXTENSION QUERY TABLE...
// Prints, for each column of the tables: table, column, the catalogue's JDBC type, that of a
// query's result, and the classes of its values. The last line is the first value of QUERY.
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.JDBCType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.TreeSet;

public class Describe {
    static void describe(Connection db, String table, String column, int catalogued)
        throws SQLException {
        ResultSet rows =
            db.createStatement().executeQuery("SELECT \"" + column + "\" FROM " + table);
        int reported = rows.getMetaData().getColumnType(1);
        TreeSet<String> classes = new TreeSet<>();
        while (rows.next())
            if (rows.getObject(1) != null)
                classes.add(rows.getObject(1).getClass().getSimpleName());
        System.out.println(String.join(" ", table, column, JDBCType.valueOf(catalogued).name(),
                                       JDBCType.valueOf(reported).name(),
                                       String.join(" ", classes)));
    }

    public static void main(String[] arguments) throws SQLException {
        try (Connection db = DriverManager.getConnection(arguments[0])) {
            for (int i = 3; i < arguments.length; i++) {
                ResultSet columns = db.getMetaData().getColumns(null, null, arguments[i], "%");
                while (columns.next())
                    describe(db, arguments[i], columns.getString("COLUMN_NAME"),
                             columns.getInt("DATA_TYPE"));
            }
            db.createStatement()
                .executeQuery("SELECT load_extension('" + arguments[1] + "')")
                .close();
            ResultSet result = db.createStatement().executeQuery(arguments[2]);
            result.next();
            System.out.println(result.getObject(1));
        }
    }
}
